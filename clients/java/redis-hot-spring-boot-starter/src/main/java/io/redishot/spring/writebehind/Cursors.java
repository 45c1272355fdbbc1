package io.redishot.spring.writebehind;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.springframework.util.StringUtils;

/** {@code hot_cursors}. A batch is written under the lock of its board's row. */
record Cursors(Database database) {
  Progress read(String board) {
    return database.inTransaction(transaction -> read(board, ""));
  }

  /** Runs {@code write} and stores the progress that it gives, unless the cursor has moved. */
  void commit(String board, String after, UnaryOperator<Progress> write) {
    Dialect dialect = database.dialect();
    database.inTransaction(
        transaction -> {
          dialect.transactionSettings().forEach(database.jdbc()::execute);
          // This also takes SQLite's lock, which a writer must have before it reads.
          database.update(
              "INSERT INTO hot_cursors (board) VALUES (?) "
                  + dialect.orReplace(List.of("board"), List.of("board")),
              List.of(board));
          Progress stored = read(board, dialect.forUpdate());
          if (stored.cursor().equals(after)) {
            Progress next = write.apply(stored);
            String toggles = String.join(" ", new TreeSet<>(next.toggles()));
            database.update(
                "UPDATE hot_cursors SET drain_cursor = ?, batch = ?, toggles = ? WHERE board = ?",
                List.of(next.cursor(), next.batch(), toggles, board));
          }
          return stored;
        });
  }

  private Progress read(String board, String lock) {
    return database
        .query(
            "SELECT drain_cursor, batch, toggles FROM hot_cursors WHERE board = ? " + lock,
            List.of(board),
            (row, number) ->
                new Progress(
                    row.getString(1),
                    row.getLong(2),
                    Set.of(StringUtils.tokenizeToStringArray(row.getString(3), " "))))
        .stream()
        .findAny()
        .orElse(Progress.START);
  }
}
