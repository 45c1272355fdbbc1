package io.redishot.spring;

import io.redishot.json.Jackson2Mapping;
import io.redishot.json.Jackson3Mapping;
import io.redishot.json.JsonMapping;
import java.util.Optional;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Finds the application's own mapper. Each Jackson is named in a class apart, as it may be missing.
 */
final class ApplicationMapping {
  private ApplicationMapping() {}

  static JsonMapping of(ApplicationContext context) {
    return mapper(context, "tools.jackson.databind.json.JsonMapper")
        .map(OnJackson3::of)
        .or(
            () ->
                mapper(context, "com.fasterxml.jackson.databind.ObjectMapper").map(OnJackson2::of))
        .orElseGet(JsonMapping::standard);
  }

  private static Optional<Object> mapper(ApplicationContext context, String type) {
    ClassLoader loader = context.getClassLoader();
    return ClassUtils.isPresent(type, loader)
        ? Optional.ofNullable(
            context.getBeanProvider(ClassUtils.resolveClassName(type, loader)).getIfUnique())
        : Optional.empty();
  }

  private static final class OnJackson3 {
    static JsonMapping of(Object mapper) {
      return Jackson3Mapping.of((tools.jackson.databind.json.JsonMapper) mapper);
    }
  }

  private static final class OnJackson2 {
    static JsonMapping of(Object mapper) {
      return Jackson2Mapping.of((com.fasterxml.jackson.databind.ObjectMapper) mapper);
    }
  }
}
