package io.redishot.spring;

import io.redishot.RedisHot;
import io.redishot.spring.writebehind.WriteBehind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Up if the server has the module and every board as it is configured, and none has stopped. */
final class HealthCheck {
  static final String FAILED = "The redis-hot health check failed";

  private final RedisHot hot;
  private final WriteBehind writeBehind;
  private final List<BoardHealth> boards = new ArrayList<>();

  HealthCheck(RedisHot hot, RedisHotProperties properties, WriteBehind writeBehind) {
    this.hot = hot;
    this.writeBehind = writeBehind;
    properties
        .boards()
        .forEach(
            (name, settings) ->
                boards.add(new BoardHealth(hot, name, settings, properties.defineOnStartup())));
  }

  HealthReport run() throws IOException {
    var report = new HealthReport();
    if (boards.isEmpty()) {
      // This creates nothing, and fails without the module.
      hot.board("redis-hot:health").card();
    }
    for (BoardHealth board : boards) {
      board.check(report);
    }
    var troubles = writeBehind.troubles();
    if (!troubles.isEmpty()) {
      report.withDetail("writeBehind", troubles);
    }
    return troubles.values().stream().anyMatch(WriteBehind.Trouble::stopped)
        ? report.down()
        : report;
  }
}
