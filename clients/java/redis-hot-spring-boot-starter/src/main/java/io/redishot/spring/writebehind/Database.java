package io.redishot.spring.writebehind;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.datasource.init.ScriptException;
import org.springframework.jdbc.datasource.init.ScriptUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionCallback;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The application's database. It knows the dialects, and nothing of boards. */
record Database(JdbcTemplate jdbc, TransactionTemplate transactions, Dialect dialect) {
  /** Each database limits the number of values in a statement. */
  private static final int ROWS_PER_STATEMENT = 1000;

  /** Makes the tables if they are missing, so that only the first start needs the right to. */
  static Database open(DataSource source, PlatformTransactionManager manager) {
    var jdbc = new JdbcTemplate(source);
    var dialect =
        Dialect.of(
            jdbc.execute(
                (Connection connection) -> connection.getMetaData().getDatabaseProductName()));
    var transactions = new TransactionTemplate(manager);
    if (dialect != Dialect.SQLITE) {
      // A stricter one would make the second of two processes fail, or lock other boards' rows.
      transactions.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
    }
    var database = new Database(jdbc, transactions, dialect);
    if (!database.<Boolean>inTransaction(
        it -> TransactionSynchronizationManager.hasResource(source))) {
      throw new IllegalStateException(
          "write-behind needs the transaction manager to manage the DataSource, or a batch and its cursor would be committed apart");
    }
    if (!database.canReadCursors()) {
      // If the cause is another than a missing table, this fails too, and names it.
      makeTables(source, dialect);
    }
    return database;
  }

  static <T> Stream<List<T>> inParts(List<T> rows) {
    return IntStream.iterate(0, start -> start < rows.size(), start -> start + ROWS_PER_STATEMENT)
        .mapToObj(start -> rows.subList(start, Math.min(start + ROWS_PER_STATEMENT, rows.size())));
  }

  <T> T inTransaction(TransactionCallback<T> work) {
    return transactions.execute(work);
  }

  <T> List<T> query(String sql, List<?> values, RowMapper<T> read) {
    return jdbc.query(dialect.withOwnQuotes(sql), read, values.toArray());
  }

  void update(String sql, List<?> values) {
    jdbc.update(dialect.withOwnQuotes(sql), values.toArray());
  }

  /** Inserts rows, whose values come one after another, or replaces those whose keys exist. */
  void upsert(String table, List<String> key, List<String> others, List<?> values) {
    List<String> columns = Stream.concat(key.stream(), others.stream()).toList();
    String rows = Dialect.placeholders(columns.size(), values.size() / columns.size());
    update(
        "INSERT INTO %s (%s) VALUES %s %s"
            .formatted(table, String.join(", ", columns), rows, dialect.orReplace(key, others)),
        values);
  }

  private boolean canReadCursors() {
    try {
      return inTransaction(
          it -> {
            // A query of a missing table would leave an error in the driver's or database's log.
            if (jdbc.queryForList(dialect.findTable(), "hot_cursors").isEmpty()) {
              return false;
            }
            jdbc.queryForList("SELECT 1 FROM hot_cursors WHERE 1 = 0");
            return true;
          });
    } catch (DataAccessException ignored) {
      return false;
    }
  }

  private static void makeTables(DataSource source, Dialect dialect) {
    var schema = new ClassPathResource(dialect.schemaFile(), Database.class);
    try (Connection connection = source.getConnection();
        Statement statement = connection.createStatement()) {
      // The script has a transaction of its own, where the database allows one.
      boolean autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true);
      try {
        if (dialect == Dialect.POSTGRESQL) {
          // Spring would cut its DO block apart.
          statement.execute(schema.getContentAsString(UTF_8));
        } else {
          ScriptUtils.executeSqlScript(connection, schema);
        }
      } finally {
        connection.setAutoCommit(autoCommit);
      }
    } catch (SQLException | IOException | ScriptException failure) {
      throw new IllegalStateException(
          "Could not read or make hot_counts, hot_states and hot_cursors. The user needs SELECT, INSERT, UPDATE and DELETE on them, and for the first start the right to make them",
          failure);
    }
  }
}
