package io.redishot.json;

/** Writes and reads the application's own classes. Maps, lists and plain values need none. */
public interface JsonMapping {
  /** Writes JSON with no line breaks. */
  String write(Object value);

  /** Reads JSON, ignoring the properties that the type lacks. */
  <T> T read(String json, Class<T> type);

  /** Jackson 3 or else Jackson 2, with its default settings. It is looked for at the first use. */
  static JsonMapping standard() {
    return StandardMapping.INSTANCE;
  }
}
