package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a raw reply of either protocol. RESP2 sends a double as text, and a map as a flat list. */
final class Reply {
  private Reply() {}

  static boolean flag(Object reply) {
    return (Long) reply == 1;
  }

  static long integer(Object reply) {
    return (Long) reply;
  }

  static double real(Object reply) {
    return number(reply).doubleValue();
  }

  static Number number(Object reply) {
    return reply instanceof Number number ? number : Double.valueOf(text(reply));
  }

  static String text(Object reply) {
    return new String((byte[]) reply, UTF_8);
  }

  static Json json(Object reply) {
    return new Json(text(reply));
  }

  static Instant time(Object reply) {
    return Instant.ofEpochMilli((Long) reply);
  }

  static <T extends Enum<T>> T constant(Class<T> type, Object reply) {
    return Enum.valueOf(type, text(reply).toUpperCase(Locale.ROOT));
  }

  static @Nullable Void nothing(Object reply) {
    return null;
  }

  static <T> @Nullable T orNull(@Nullable Object reply, Function<Object, T> read) {
    return reply == null ? null : read.apply(reply);
  }

  /** An element that is nil stays null. */
  static <T> List<T> list(Object reply, Function<Object, T> read) {
    List<?> elements = (List<?>) reply;
    List<T> values = new ArrayList<>(elements.size());
    for (Object element : elements) {
      values.add(orNull(element, read));
    }
    return Collections.unmodifiableList(values);
  }

  static <T> List<T> tuples(Object reply, Function<List<?>, T> read) {
    return list(reply, tuple -> read.apply((List<?>) tuple));
  }

  /** A value that is nil stays null. */
  static <T> Map<String, T> map(Object reply, Function<Object, T> read) {
    Fields fields = new Fields(reply);
    if (fields.size == 0) {
      return Collections.emptyMap();
    }
    Map<String, T> values = new LinkedHashMap<>(2 * fields.size);
    for (int index = 0; index < fields.size; index++) {
      values.put(text(fields.name(index)), orNull(fields.value(index), read));
    }
    return Collections.unmodifiableMap(values);
  }

  /** Finds a map's fields by name, without building one. Asking in the reply's order is fastest. */
  static final class Fields {
    private final List<?> elements;
    private final boolean isFlat;
    private final int size;
    private int expected;

    Fields(Object reply) {
      elements = (List<?>) reply;
      isFlat = elements.isEmpty() || elements.get(0) instanceof byte[];
      size = isFlat ? elements.size() / 2 : elements.size();
    }

    Object get(String name) {
      return Objects.requireNonNull(find(name), name);
    }

    @Nullable Object find(String name) {
      for (int tried = 0; tried < size; tried++) {
        int index = expected + tried < size ? expected + tried : expected + tried - size;
        if (spells(name(index), name)) {
          expected = index + 1;
          return value(index);
        }
      }
      return null;
    }

    private byte[] name(int index) {
      return (byte[]) (isFlat ? elements.get(2 * index) : entry(index).getKey());
    }

    private @Nullable Object value(int index) {
      return isFlat ? elements.get(2 * index + 1) : entry(index).getValue();
    }

    private Map.Entry<?, ?> entry(int index) {
      return (Map.Entry<?, ?>) elements.get(index);
    }

    private static boolean spells(byte[] bytes, String ascii) {
      boolean isSame = bytes.length == ascii.length();
      for (int index = 0; isSame && index < bytes.length; index++) {
        isSame = bytes[index] == ascii.charAt(index);
      }
      return isSame;
    }
  }
}
