package io.redishot;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import com.grack.nanojson.JsonParser;
import com.grack.nanojson.JsonParserException;
import com.grack.nanojson.JsonWriter;
import io.redishot.json.JsonMapping;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** JSON text, which is parsed only on demand. Jackson writes it as it is, with no quotes. */
public final class Json {
  private final String text;
  private final JsonMapping mapping;

  /** Takes text that is JSON already. */
  public Json(String text) {
    this(text, JsonMapping.standard());
  }

  Json(String text, JsonMapping mapping) {
    this.text = text;
    this.mapping = mapping;
  }

  /** Writes a map, record, list or plain value. A point in time becomes milliseconds. */
  public static Json of(@Nullable Object value) {
    return of(value, JsonMapping.standard());
  }

  /** As {@link #of(Object)}, with this mapping for the application's own classes. */
  public static Json of(@Nullable Object value, JsonMapping mapping) {
    return new Json(write(value, mapping), mapping);
  }

  /** The JSON itself. */
  @JsonValue
  @JsonRawValue
  public String text() {
    return text;
  }

  /** Reads it into a record, a bean or Jackson's {@code JsonNode}, by the client's mapping. */
  public <T> T as(Class<T> type) {
    return mapping.read(text, type);
  }

  /**
   * The value under these nested names, or the whole if there are none. It needs no mapping.
   *
   * @return a {@code Map}, {@code List}, {@code String}, {@code Number} or {@code Boolean}, or null
   */
  public @Nullable Object at(String... names) {
    Object found;
    try {
      found = JsonParser.any().from(text);
    } catch (JsonParserException failure) {
      throw new IllegalArgumentException(failure.getMessage(), failure);
    }
    for (String name : names) {
      found = found instanceof Map<?, ?> object ? object.get(name) : null;
    }
    return found;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Json json && text.equals(json.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }

  private static String write(@Nullable Object value, JsonMapping mapping) {
    // NaN is left bare, so that the server refuses it.
    if (value == null
        || value instanceof Json
        || value instanceof Boolean
        || value instanceof Number) {
      return String.valueOf(value);
    } else if (value instanceof String text) {
      return JsonWriter.string(text);
    } else if (value instanceof Instant
        || value instanceof OffsetDateTime
        || value instanceof ZonedDateTime) {
      return String.valueOf(Instant.from((TemporalAccessor) value).toEpochMilli());
    } else if (value instanceof Collection<?> elements) {
      return elements.stream()
          .map(it -> write(it, mapping))
          .collect(Collectors.joining(",", "[", "]"));
    } else if (value instanceof Map<?, ?> map
        && map.keySet().stream().allMatch(String.class::isInstance)) {
      return map.entrySet().stream()
          .map(it -> write(it.getKey(), mapping) + ":" + write(it.getValue(), mapping))
          .collect(Collectors.joining(",", "{", "}"));
    }
    return mapping.write(value);
  }
}
