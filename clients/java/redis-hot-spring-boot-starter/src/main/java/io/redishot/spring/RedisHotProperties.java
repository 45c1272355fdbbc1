package io.redishot.spring;

import io.redishot.Board;
import io.redishot.RedisHot;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.io.Resource;

/**
 * The settings under {@code redis-hot}.
 *
 * @param url The server with the module, if it is not the one in spring.data.redis.
 * @param boards The boards to define and to check, by key.
 * @param defineOnStartup Whether to send the boards' definitions when the application starts.
 * @param charset The charset of items, actors, tags and tokens.
 * @param writeBehind How changes are written behind, for the boards that ask for it.
 */
@ConfigurationProperties(prefix = "redis-hot", ignoreUnknownFields = false)
public record RedisHotProperties(
    @Nullable String url,
    @DefaultValue Map<String, BoardProperties> boards,
    @DefaultValue("true") boolean defineOnStartup,
    @DefaultValue("UTF-8") Charset charset,
    @DefaultValue WriteBehindProperties writeBehind) {

  /** Where a board's changes go. */
  public enum Destination {
    /** Nowhere, at least from this application. */
    NONE,
    /** Into the tables that redis-hot sync uses. */
    TABLES,
    /** To the application's BatchListener beans. */
    LISTENER
  }

  /**
   * The pace of writing behind.
   *
   * @param interval The pause when a queue is empty. A longer one merges more events into each row.
   * @param batchRows The most rows in a transaction, up to 10,000.
   */
  public record WriteBehindProperties(
      @DefaultValue("1s") Duration interval, @DefaultValue("1000") int batchRows) {
    /** Refuses what is out of range. */
    public WriteBehindProperties {
      if (interval.toMillis() < 1) {
        throw new IllegalArgumentException("redis-hot.write-behind.interval must be at least 1ms");
      }
      if (batchRows < 1 || batchRows > 10_000) {
        throw new IllegalArgumentException(
            "redis-hot.write-behind.batch-rows must be from 1 to 10000");
      }
    }
  }

  /**
   * One board.
   *
   * @param definition The definition, written in place.
   * @param location A file with the definition as JSON, instead.
   * @param shards Over how many keys the board is split, if it is.
   * @param writeBehind Where its changes go.
   */
  public record BoardProperties(
      @Nullable Map<String, Object> definition,
      @Nullable Resource location,
      @Nullable Integer shards,
      @DefaultValue("none") Destination writeBehind) {

    /** The board, or each of its shards. */
    public List<Board> boards(RedisHot hot, String name) {
      return shards == null ? List.of(hot.board(name)) : hot.splitBoard(name, shards).shards();
    }

    void define(RedisHot hot, String name, String json) {
      if (shards == null) {
        hot.board(name).define(json);
      } else {
        hot.splitBoard(name, shards).define(json);
      }
    }

    void defineIfLost(RedisHot hot, String name, String json) {
      if (shards == null) {
        hot.board(name).defineIfLost(json);
      } else {
        hot.splitBoard(name, shards).defineIfLost(json);
      }
    }
  }
}
