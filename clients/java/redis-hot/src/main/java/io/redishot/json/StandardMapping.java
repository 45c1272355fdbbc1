package io.redishot.json;

import org.jspecify.annotations.Nullable;

/** Whichever Jackson the application has. */
enum StandardMapping implements JsonMapping {
  INSTANCE;

  @Override
  public String write(Object value) {
    return mappingFor(value.getClass()).write(value);
  }

  @Override
  public <T> T read(String json, Class<T> type) {
    return mappingFor(type).read(json, type);
  }

  private static JsonMapping mappingFor(Class<?> type) {
    if (Lazy.JACKSON == null) {
      throw new IllegalStateException(
          "To map "
              + type.getName()
              + ", add Jackson 2 or 3 to the application, or give RedisHot a JsonMapping");
    }
    return Lazy.JACKSON;
  }

  private static final class Lazy {
    static final @Nullable JsonMapping JACKSON = find();

    private static @Nullable JsonMapping find() {
      if (Lazy.class.getResource("/tools/jackson/databind/ObjectMapper.class") != null) {
        return Jackson3Mapping.withDefaults();
      }
      if (Lazy.class.getResource("/com/fasterxml/jackson/databind/ObjectMapper.class") != null) {
        return Jackson2Mapping.withDefaults();
      }
      return null;
    }
  }
}
