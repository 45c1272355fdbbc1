package io.redishot.spring;

import io.redishot.Board;
import io.redishot.RedisHot;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.io.Resource;

/**
 * The settings under {@code redis-hot}.
 *
 * @param boards The boards to define and to check, by key.
 * @param defineOnStartup Whether to send the boards' definitions when the application starts.
 * @param charset The charset of items, actors, tags and tokens.
 */
@ConfigurationProperties(prefix = "redis-hot", ignoreUnknownFields = false)
public record RedisHotProperties(
    @DefaultValue Map<String, BoardProperties> boards,
    @DefaultValue("true") boolean defineOnStartup,
    @DefaultValue("UTF-8") Charset charset) {

  /**
   * One board.
   *
   * @param definition The definition, written in place.
   * @param location A file with the definition as JSON, instead.
   * @param shards Over how many keys the board is split, if it is.
   */
  public record BoardProperties(
      @Nullable Map<String, Object> definition,
      @Nullable Resource location,
      @Nullable Integer shards) {

    List<Board> boards(RedisHot hot, String name) {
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
