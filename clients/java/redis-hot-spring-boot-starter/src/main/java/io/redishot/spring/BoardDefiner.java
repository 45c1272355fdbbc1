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
      settings.boards(new RedisHot(transport), name).forEach(board -> board.define(definition));
    } catch (IOException | RuntimeException failure) {
      throw new IllegalStateException(
          "Could not define the board " + name + ": " + failure.getMessage(), failure);
    }
  }
}
