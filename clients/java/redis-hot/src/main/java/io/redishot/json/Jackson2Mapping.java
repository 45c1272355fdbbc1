package io.redishot.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;

/** A copy of a Jackson 2 mapper, in which a point in time is milliseconds, as in every client. */
public final class Jackson2Mapping implements JsonMapping {
  private final ObjectMapper mapper;

  private Jackson2Mapping(ObjectMapper copy) {
    var milliseconds = new Milliseconds();
    mapper =
        copy.registerModule(
                new SimpleModule("redis-hot")
                    .addSerializer(Instant.class, milliseconds)
                    .addSerializer(OffsetDateTime.class, milliseconds)
                    .addSerializer(ZonedDateTime.class, milliseconds))
            .disable(DeserializationFeature.READ_DATE_TIMESTAMPS_AS_NANOSECONDS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(SerializationFeature.INDENT_OUTPUT)
            // Quoted, NaN would pass for text. Bare, the server refuses it.
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS.mappedFeature());
  }

  /** Uses the mapper's names, modules and other settings. */
  public static JsonMapping of(ObjectMapper mapper) {
    return new Jackson2Mapping(mapper.copy());
  }

  static JsonMapping withDefaults() {
    // A time field takes a date as text, and not as the array that is Jackson 2's default.
    return new Jackson2Mapping(
        new ObjectMapper()
            .findAndRegisterModules()
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS));
  }

  @Override
  public String write(Object value) {
    try {
      return mapper.writeValueAsString(value);
    } catch (JsonProcessingException failure) {
      throw new IllegalArgumentException(failure.getMessage(), failure);
    }
  }

  @Override
  public <T> T read(String json, Class<T> type) {
    try {
      return mapper.readValue(json, type);
    } catch (JsonProcessingException failure) {
      throw new IllegalArgumentException(failure.getMessage(), failure);
    }
  }

  private static final class Milliseconds extends JsonSerializer<TemporalAccessor> {
    @Override
    public void serialize(TemporalAccessor time, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      out.writeNumber(Instant.from(time).toEpochMilli());
    }
  }
}
