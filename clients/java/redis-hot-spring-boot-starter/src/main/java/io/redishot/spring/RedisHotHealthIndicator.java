package io.redishot.spring;

import io.redishot.Board;
import io.redishot.HotException;
import io.redishot.Info;
import io.redishot.RedisHot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.boot.health.contributor.AbstractHealthIndicator;
import org.springframework.boot.health.contributor.Health;

/** Up if the server has the module and every configured board. A board's warnings are details. */
final class RedisHotHealthIndicator extends AbstractHealthIndicator {
  private final RedisHot hot;
  private final List<Board> boards = new ArrayList<>();

  RedisHotHealthIndicator(RedisHot hot, RedisHotProperties properties) {
    super("The redis-hot health check failed");
    this.hot = hot;
    properties.boards().forEach((name, settings) -> boards.addAll(settings.boards(hot, name)));
  }

  @Override
  protected void doHealthCheck(Health.Builder health) {
    health.up();
    if (boards.isEmpty()) {
      // This creates nothing, and fails without the module.
      hot.board("redis-hot:health").card();
    }
    for (Board board : boards) {
      try {
        Info info = board.info();
        health.withDetail(
            board.key(),
            Map.of(
                "version",
                info.version(),
                "items",
                info.items(),
                "memory",
                info.memory(),
                "pending",
                info.pending(),
                "warnings",
                info.warnings()));
      } catch (HotException refusal) {
        health.down().withDetail(board.key(), Map.of("error", refusal.getMessage()));
      }
    }
  }
}
