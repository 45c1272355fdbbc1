package io.redishot.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.Json;
import io.redishot.spring.RedisHotProperties.BoardProperties;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Restores a definition's JSON from what Spring has bound, in which lists and types are lost. */
final class Definitions {
  private static final Set<String> LISTS = Set.of("bounds", "log", "segments");
  private static final Set<String> TEXTS =
      Set.of("default_window", "group", "log", "of", "score", "segments");
  private static final Set<String> MAPS_OF_NUMBERS = Set.of("require", "shard", "weights");
  private static final Pattern LITERAL =
      Pattern.compile("true|false|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");

  private Definitions() {}

  static String json(BoardProperties board) throws IOException {
    if ((board.definition() == null) == (board.location() == null)) {
      throw new IllegalArgumentException("A board needs either a definition or a location");
    }
    return board.location() == null
        ? Json.of(restore("", board.definition())).text()
        : board.location().getContentAsString(UTF_8);
  }

  private static Object restore(String key, Object value) {
    if (value instanceof Map<?, ?> map) {
      // A signal or a window may have the name of a list.
      return LISTS.contains(key) && map.containsKey("0") ? list(key, map) : object(key, map);
    }
    // Placeholders, the environment and .properties files give only text.
    return value instanceof String text && !TEXTS.contains(key) && LITERAL.matcher(text).matches()
        ? new Json(text)
        : value;
  }

  private static List<Object> list(String key, Map<?, ?> byIndex) {
    return IntStream.range(0, byIndex.size())
        .mapToObj(index -> restore(key, byIndex.get(String.valueOf(index))))
        .toList();
  }

  private static Map<Object, Object> object(String key, Map<?, ?> map) {
    Map<Object, Object> object = new LinkedHashMap<>();
    map.forEach(
        (name, value) -> {
          // An empty list is bound as empty text.
          if (!"".equals(value)) {
            object.put(
                name,
                restore(
                    MAPS_OF_NUMBERS.contains(key) && value instanceof String
                        ? key
                        : name.toString(),
                    value));
          }
        });
    return object;
  }
}
