package io.redishot.spring;

import io.redishot.Json;
import io.redishot.RedisHot;
import io.redishot.spring.RedisHotProperties.Destination;
import io.redishot.transport.Transport;
import java.io.IOException;
import org.springframework.beans.factory.InitializingBean;

/** Defines the configured boards. If one is refused, the application does not start. */
record BoardDefiner(Transport transport, RedisHotProperties properties)
    implements InitializingBean {
  @Override
  public void afterPropertiesSet() {
    if (properties.defineOnStartup()) {
      properties.boards().forEach(this::define);
    }
  }

  private void define(String name, RedisHotProperties.BoardProperties settings) {
    try {
      String definition = Definitions.json(settings);
      if (settings.writeBehind() != Destination.NONE
          && !Boolean.TRUE.equals(new Json(definition).at("drain"))) {
        throw new IllegalArgumentException("write-behind needs \"drain\": true in the definition");
      }
      var hot = new RedisHot(transport);
      // A default board that took the place of a lost one would refuse the definition.
      settings.defineIfLost(hot, name, definition);
      settings.define(hot, name, definition);
    } catch (IOException | RuntimeException failure) {
      throw new IllegalStateException(
          "Could not define the board "
              + name
              + ": "
              + failure.getMessage()
              + advice(settings, failure),
          failure);
    }
  }

  /** YAML has turned the text into something else before Spring sees it, so it is lost. */
  private static String advice(RedisHotProperties.BoardProperties settings, Exception failure) {
    boolean wantsText = String.valueOf(failure.getMessage()).contains("expected a string");
    return wantsText && settings.location() == null
        ? ". YAML reads some text as a number or a boolean, such as 4:00 as 240 and off as false. Put the value in quotes, as in day_starts: \"04:00\""
        : "";
  }
}
