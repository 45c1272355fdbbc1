package io.redishot.spring.writebehind;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A board's rows in {@code hot_counts}. They are worked out here, which is exact even in SQLite.
 */
record Counts(Database database, String board) {
  private static final List<String> KEY = List.of("board", "\"signal\"", "item");
  private static final List<String> SUMS = List.of("total", "imported", "adjustment");

  record Key(String signal, ByteBuffer item) {
    Stream<Object> values(String board) {
      return Stream.of(board, signal, item.array());
    }
  }

  enum Action {
    ADD,
    IMPORT,
    /** Replaces the sum of the events. */
    SET
  }

  record Change(Key key, Action action, BigDecimal amount) {}

  /**
   * An item's whole count is {@code total} + {@code imported}.
   *
   * @param adjustment the part of {@code imported} by which HOT.IMPORT has changed the events' sum
   */
  private record Count(BigDecimal total, BigDecimal imported, BigDecimal adjustment) {
    static final Count NONE = new Count(BigDecimal.ZERO, BigDecimal.ZERO, BigDecimal.ZERO);

    Count after(Change change) {
      BigDecimal amount = change.amount();
      return switch (change.action()) {
        case ADD -> new Count(total.add(amount), imported, adjustment);
        case IMPORT -> new Count(total, amount.add(adjustment), adjustment);
        case SET -> {
          BigDecimal difference = amount.subtract(total);
          yield new Count(total, imported.subtract(adjustment).add(difference), difference);
        }
      };
    }
  }

  void write(List<Change> changes) {
    Map<Key, List<Change>> byRow =
        changes.stream()
            .collect(Collectors.groupingBy(Change::key, LinkedHashMap::new, Collectors.toList()));
    Database.inParts(List.copyOf(byRow.keySet())).forEach(keys -> write(keys, byRow));
  }

  /** Makes each total the number of the item's rows in {@code hot_states}. */
  void recountToggle(String signal) {
    var values = List.of(board, signal);
    database.update(
        "UPDATE hot_counts SET total = 0, imported = 0, adjustment = 0 WHERE board = ? AND \"signal\" = ?",
        values);
    database.update(
        """
        INSERT INTO hot_counts (%1$s, total) SELECT %1$s, count(*) FROM hot_states
        WHERE board = ? AND "signal" = ? AND rating IS NULL GROUP BY %1$s %2$s"""
            .formatted(String.join(", ", KEY), database.dialect().orReplace(KEY, List.of("total"))),
        values);
  }

  private void write(List<Key> keys, Map<Key, List<Change>> byRow) {
    Map<Key, Count> stored = read(keys);
    List<Object> values = new ArrayList<>();
    for (Key key : keys) {
      Count count = stored.getOrDefault(key, Count.NONE);
      for (Change change : byRow.get(key)) {
        count = count.after(change);
      }
      key.values(board).forEach(values::add);
      Stream.of(count.total(), count.imported(), count.adjustment())
          .map(database.dialect()::exact)
          .forEach(values::add);
    }
    database.upsert("hot_counts", KEY, SUMS, values);
  }

  private Map<Key, Count> read(List<Key> keys) {
    Dialect dialect = database.dialect();
    Map<Key, Count> stored = new HashMap<>();
    database.query(
        "SELECT \"signal\", item, total, imported, adjustment FROM hot_counts WHERE %s %s"
            .formatted(dialect.isAmong(KEY, keys.size()), dialect.forUpdate()),
        keys.stream().flatMap(key -> key.values(board)).toList(),
        (row, number) ->
            stored.put(
                new Key(row.getString(1), ByteBuffer.wrap(row.getBytes(2))),
                new Count(
                    new BigDecimal(row.getString(3)),
                    new BigDecimal(row.getString(4)),
                    new BigDecimal(row.getString(5)))));
    return stored;
  }
}
