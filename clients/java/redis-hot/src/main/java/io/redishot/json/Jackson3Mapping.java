package io.redishot.json;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** A copy of a Jackson 3 mapper, in which a point in time is milliseconds, as in every client. */
public final class Jackson3Mapping implements JsonMapping {
  private final JsonMapper mapper;

  private Jackson3Mapping(JsonMapper.Builder builder) {
    var milliseconds = new Milliseconds();
    mapper =
        builder
            .addModule(
                new SimpleModule("redis-hot")
                    .addSerializer(Instant.class, milliseconds)
                    .addSerializer(OffsetDateTime.class, milliseconds)
                    .addSerializer(ZonedDateTime.class, milliseconds))
            .disable(DateTimeFeature.READ_DATE_TIMESTAMPS_AS_NANOSECONDS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(SerializationFeature.INDENT_OUTPUT)
            // Quoted, NaN would pass for text. Bare, the server refuses it.
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .build();
  }

  /** Uses the mapper's names, modules and other settings. */
  public static JsonMapping of(JsonMapper mapper) {
    return new Jackson3Mapping(mapper.rebuild());
  }

  static JsonMapping withDefaults() {
    return new Jackson3Mapping(JsonMapper.builder());
  }

  @Override
  public String write(Object value) {
    return mapper.writeValueAsString(value);
  }

  @Override
  public <T> T read(String json, Class<T> type) {
    return mapper.readValue(json, type);
  }

  private static final class Milliseconds extends ValueSerializer<TemporalAccessor> {
    @Override
    public void serialize(TemporalAccessor time, JsonGenerator out, SerializationContext context) {
      out.writeNumber(Instant.from(time).toEpochMilli());
    }
  }
}
