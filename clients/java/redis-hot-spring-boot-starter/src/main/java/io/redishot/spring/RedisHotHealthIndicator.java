package io.redishot.spring;

import io.redishot.RedisHot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.health.contributor.AbstractHealthIndicator;
import org.springframework.boot.health.contributor.Health;

/** Up if the server has the module, and every configured board as it is configured. */
final class RedisHotHealthIndicator extends AbstractHealthIndicator {
  private final RedisHot hot;
  private final List<BoardHealth> boards = new ArrayList<>();

  RedisHotHealthIndicator(RedisHot hot, RedisHotProperties properties) {
    super("The redis-hot health check failed");
    this.hot = hot;
    properties
        .boards()
        .forEach(
            (name, settings) ->
                boards.add(new BoardHealth(hot, name, settings, properties.defineOnStartup())));
  }

  @Override
  protected void doHealthCheck(Health.Builder health) throws IOException {
    health.up();
    if (boards.isEmpty()) {
      // This creates nothing, and fails without the module.
      hot.board("redis-hot:health").card();
    }
    for (BoardHealth board : boards) {
      board.check(health);
    }
  }
}
