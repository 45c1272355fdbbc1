package io.redishot.spring.writebehind;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The reply to HOT.DRAIN with TABLES. Ids stay bytes, in buffers so that they can be compared.
 *
 * @param states the latest of each
 * @param pending how many rows wait behind it
 */
record TablesBatch(
    long id,
    String cursor,
    List<Counts.Change> counts,
    Map<States.Key, States.State> states,
    long pending) {
  static TablesBatch of(Object reply) {
    Map<String, Object> fields = fields((List<?>) reply);
    List<Counts.Change> counts = new ArrayList<>();
    Map<States.Key, States.State> states = new LinkedHashMap<>();
    for (Object change : (List<?>) fields.get("changes")) {
      List<?> words = (List<?>) change;
      String verb = text(words.get(0));
      var count = new Counts.Key(text(words.get(1)), ByteBuffer.wrap((byte[]) words.get(2)));
      var state = new States.Key(count, ByteBuffer.wrap((byte[]) words.get(3)));
      String value = text(words.get(4));
      switch (verb) {
        case "add" ->
            counts.add(new Counts.Change(count, Counts.Action.ADD, new BigDecimal(value)));
        case "import" ->
            counts.add(new Counts.Change(count, Counts.Action.IMPORT, new BigDecimal(value)));
        case "set" ->
            counts.add(new Counts.Change(count, Counts.Action.SET, new BigDecimal(value)));
        case "on" -> states.put(state, States.State.ON);
        case "rate" -> states.put(state, new States.State(true, Double.valueOf(value)));
        case "off" -> states.put(state, States.State.OFF);
        default ->
            throw new IllegalStateException(
                "The server has a newer release than the starter, and sent the change " + verb);
      }
    }
    return new TablesBatch(
        (Long) fields.get("batch"),
        text(fields.get("cursor")),
        counts,
        states,
        (Long) fields.get("pending"));
  }

  /** A transport gives a map as entries, or as alternating names and values. */
  private static Map<String, Object> fields(List<?> map) {
    Map<String, Object> fields = new HashMap<>();
    var elements = map.iterator();
    while (elements.hasNext()) {
      Object next = elements.next();
      var field = next instanceof Map.Entry<?, ?> entry ? entry : Map.entry(next, elements.next());
      fields.put(text(field.getKey()), field.getValue());
    }
    return fields;
  }

  private static String text(Object reply) {
    return new String((byte[]) reply, UTF_8);
  }
}
