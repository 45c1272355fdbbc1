package io.redishot.spring;

import io.redishot.RedisHot;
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
      var hot = new RedisHot(transport);
      // A default board that took the place of a lost one would refuse the definition.
      settings.defineIfLost(hot, name, definition);
      settings.define(hot, name, definition);
    } catch (IOException | RuntimeException failure) {
      throw new IllegalStateException(
          "Could not define the board " + name + ": " + failure.getMessage(), failure);
    }
  }
}
