package io.redishot.spring.writebehind;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.SqlParameterValue;

/** A board's rows in {@code hot_states}: the toggles that are on, and the ratings that stand. */
record States(Database database, String board) {
  private static final List<String> KEY = List.of("board", "\"signal\"", "item", "actor");

  record Key(Counts.Key of, ByteBuffer actor) {
    Stream<Object> values(String board) {
      return Stream.concat(of.values(board), Stream.of((Object) actor.array()));
    }
  }

  record State(boolean stands, @Nullable Double rating) {
    static final State ON = new State(true, null);
    static final State OFF = new State(false, null);

    int share() {
      return ON.equals(this) ? 1 : 0;
    }
  }

  /**
   * Returns what that adds to toggles' totals. It follows from the rows, which the board may lack.
   */
  List<Counts.Change> write(Map<Key, State> latest) {
    return Database.inParts(List.copyOf(latest.keySet()))
        .flatMap(keys -> write(keys, latest).stream())
        .toList();
  }

  private List<Counts.Change> write(List<Key> keys, Map<Key, State> latest) {
    Map<Key, State> stored = read(keys);
    List<Object> standing = new ArrayList<>();
    List<Object> undone = new ArrayList<>();
    List<Counts.Change> totals = new ArrayList<>();
    for (Key key : keys) {
      State before = stored.getOrDefault(key, State.OFF);
      State now = latest.get(key);
      if (now.equals(before)) {
        continue;
      }
      if (now.stands()) {
        key.values(board).forEach(standing::add);
        standing.add(new SqlParameterValue(Types.DOUBLE, now.rating()));
      } else {
        key.values(board).forEach(undone::add);
      }
      if (now.share() != before.share()) {
        totals.add(
            new Counts.Change(
                key.of(), Counts.Action.ADD, BigDecimal.valueOf(now.share() - before.share())));
      }
    }
    if (!standing.isEmpty()) {
      database.upsert("hot_states", KEY, List.of("rating"), standing);
    }
    if (!undone.isEmpty()) {
      database.update(
          "DELETE FROM hot_states WHERE "
              + database.dialect().isAmong(KEY, undone.size() / KEY.size()),
          undone);
    }
    return totals;
  }

  private Map<Key, State> read(List<Key> keys) {
    Dialect dialect = database.dialect();
    Map<Key, State> stored = new HashMap<>();
    database.query(
        "SELECT \"signal\", item, actor, rating FROM hot_states WHERE %s %s"
            .formatted(dialect.isAmong(KEY, keys.size()), dialect.forUpdate()),
        keys.stream().flatMap(key -> key.values(board)).toList(),
        (row, number) -> {
          var count = new Counts.Key(row.getString(1), ByteBuffer.wrap(row.getBytes(2)));
          var key = new Key(count, ByteBuffer.wrap(row.getBytes(3)));
          double rating = row.getDouble(4);
          return stored.put(key, row.wasNull() ? State.ON : new State(true, rating));
        });
    return stored;
  }
}
