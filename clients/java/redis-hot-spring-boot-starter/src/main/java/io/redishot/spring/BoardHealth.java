package io.redishot.spring;

import io.redishot.Board;
import io.redishot.HotException;
import io.redishot.Info;
import io.redishot.Json;
import io.redishot.RedisHot;
import io.redishot.spring.RedisHotProperties.BoardProperties;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Compares one configured board, or each of its shards, with what the server has. */
final class BoardHealth {
  private final RedisHot hot;
  private final String name;
  private final BoardProperties settings;
  private final boolean mayDefine;
  private final Set<Json> accepted = ConcurrentHashMap.newKeySet();
  private volatile @Nullable String configured;

  BoardHealth(RedisHot hot, String name, BoardProperties settings, boolean mayDefine) {
    this.hot = hot;
    this.name = name;
    this.settings = settings;
    this.mayDefine = mayDefine;
  }

  void check(HealthReport health) throws IOException {
    Map<Board, Info> present = new LinkedHashMap<>();
    boolean isLost = false;
    for (Board board : settings.boards(hot, name)) {
      try {
        Info info = board.info();
        if (info.defined()) {
          present.put(board, info);
        } else {
          isLost = true;
          reportDown(health, board, "a write created this board, with the default definition");
        }
      } catch (HotException refusal) {
        isLost |= refusal.code() == HotException.Code.NOBOARD;
        reportDown(health, board, refusal.getMessage());
      }
    }
    String definition = configured();
    present.forEach((board, info) -> compare(health, board, info, definition));
    // An instance that is down may get no traffic, and so no write that would restore the board.
    if (isLost && mayDefine && definition != null) {
      settings.defineIfLost(hot, name, definition);
    }
  }

  /** Null for a board that is only named, which is allowed if the starter defines nothing. */
  private @Nullable String configured() throws IOException {
    if (configured == null && (settings.definition() != null || settings.location() != null)) {
      configured = Definitions.json(settings);
    }
    return configured;
  }

  private void compare(HealthReport health, Board board, Info info, @Nullable String definition) {
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("version", info.version());
    details.put("items", info.items());
    details.put("memory", info.memory());
    details.put("pending", info.pending());
    details.put("warnings", info.warnings());
    try {
      if (definition != null && !isAcceptable(board, info.definition(), definition)) {
        health.down();
        details.put("error", "the board's definition is not the configured one");
      }
    } catch (RuntimeException failure) {
      if (failure instanceof HotException refusal && refusal.code() == HotException.Code.ERR) {
        health.down();
        details.put("error", refusal.getMessage());
      } else {
        // A full server, a replica or a user with few rights may refuse a dry run of a good board.
        details.put("notCompared", String.valueOf(failure.getMessage()));
      }
    }
    health.withDetail(board.key(), details);
  }

  /** A higher version is that of a newer instance. Only the server can fill in the defaults. */
  private boolean isAcceptable(Board board, Json actual, String definition) {
    if (!accepted.contains(actual)
        && (versionOf(actual) > versionOf(new Json(definition))
            || board.dryRun(definition).definition().equals(actual))) {
      accepted.add(actual);
    }
    return accepted.contains(actual);
  }

  private static double versionOf(Json definition) {
    return definition.at("version") instanceof Number version ? version.doubleValue() : 0;
  }

  private static void reportDown(HealthReport health, Board board, String error) {
    health.down().withDetail(board.key(), Map.of("error", error));
  }
}
