package io.redishot.spring;

import java.util.LinkedHashMap;
import java.util.Map;

/** A health check's findings. Spring Boot 3 and 4 each have a class of their own for that. */
final class HealthReport {
  private final Map<String, Object> details = new LinkedHashMap<>();
  private boolean isUp = true;

  HealthReport down() {
    isUp = false;
    return this;
  }

  void withDetail(String name, Object value) {
    details.put(name, value);
  }

  String status() {
    return isUp ? "UP" : "DOWN";
  }

  Map<String, Object> details() {
    return details;
  }
}
