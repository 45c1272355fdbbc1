package io.redishot;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** JSON text, which is parsed only on demand. Jackson writes it as it is, with no quotes. */
public record Json(@JsonValue @JsonRawValue String text) {
  /** Writes a map, record, list or plain value. A point in time becomes milliseconds. */
  public static Json of(@Nullable Object value) {
    return new Json(Lazy.MAPPER.writeValueAsString(value));
  }

  /** Reads it into a record or bean, ignoring the properties that this lacks. */
  public <T> T as(Class<T> type) {
    return Lazy.MAPPER.readValue(text, type);
  }

  /** Reads it as a tree. */
  public JsonNode tree() {
    return Lazy.MAPPER.readTree(text);
  }

  @Override
  public String toString() {
    return text;
  }

  private static final class Lazy {
    static final JsonMapper MAPPER =
        JsonMapper.builder()
            .addModule(
                new SimpleModule()
                    .addSerializer(Instant.class, milliseconds(Instant::from))
                    .addSerializer(OffsetDateTime.class, milliseconds(Instant::from))
                    .addSerializer(ZonedDateTime.class, milliseconds(Instant::from)))
            .disable(DateTimeFeature.READ_DATE_TIMESTAMPS_AS_NANOSECONDS)
            // Quoted, NaN would pass for text. Bare, the server refuses it.
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .build();

    private static <T> ValueSerializer<T> milliseconds(Function<T, Instant> toInstant) {
      return new ValueSerializer<>() {
        @Override
        public void serialize(T time, JsonGenerator out, SerializationContext context) {
          out.writeNumber(toInstant.apply(time).toEpochMilli());
        }
      };
    }
  }
}
