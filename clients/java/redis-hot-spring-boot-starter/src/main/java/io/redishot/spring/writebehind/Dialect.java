package io.redishot.spring.writebehind;

import java.math.BigDecimal;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Where the three databases want different SQL. */
enum Dialect {
  POSTGRESQL,
  MYSQL,
  SQLITE;

  static Dialect of(String product) {
    return switch (product) {
      case "PostgreSQL" -> POSTGRESQL;
      case "MySQL", "MariaDB" -> MYSQL;
      case "SQLite" -> SQLITE;
      default ->
          throw new IllegalStateException(
              "write-behind needs PostgreSQL, MySQL, MariaDB or SQLite, and the DataSource is "
                  + product);
    };
  }

  /** As in {@code (?, ?), (?, ?)}. */
  static String placeholders(int columns, int rows) {
    String row = "(" + String.join(", ", Collections.nCopies(columns, "?")) + ")";
    return String.join(", ", Collections.nCopies(rows, row));
  }

  /** Gives a row if the table that is its parameter exists, and does not fail if it is missing. */
  String findTable() {
    return switch (this) {
      case POSTGRESQL -> "SELECT 1 WHERE to_regclass(?) IS NOT NULL";
      case MYSQL ->
          "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?";
      case SQLITE -> "SELECT 1 FROM pragma_table_info(?)";
    };
  }

  String schemaFile() {
    return name().toLowerCase(Locale.ROOT) + ".sql";
  }

  /**
   * Redis lets go of rows once their cursor is stored, so a commit must be on disk. A frozen
   * process must not keep a board locked for good. None of this outlasts the transaction.
   */
  List<String> transactionSettings() {
    return this == POSTGRESQL
        ? List.of(
            "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '60s'",
            "SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'")
        : List.of();
  }

  /** With a hash or merge join, PostgreSQL would read a whole table to find a batch's rows. */
  List<String> lookupSettings() {
    return this == POSTGRESQL
        ? List.of("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off")
        : List.of();
  }

  /** The column {@code signal} is a reserved word, and MySQL has quotes of its own. */
  String withOwnQuotes(String sql) {
    return this == MYSQL ? sql.replace('"', '`') : sql;
  }

  String forUpdate() {
    return this == SQLITE ? "" : "FOR UPDATE";
  }

  /** SQLite has no exact decimals, so it gets an integer if it can, and otherwise the digits. */
  Object exact(BigDecimal amount) {
    if (this != SQLITE) {
      return amount;
    }
    boolean isLong = amount.scale() == 0 && amount.unscaledValue().bitLength() < Long.SIZE;
    return isLong ? amount.longValue() : amount.toPlainString();
  }

  /** A condition that the columns have one of so many rows of values, which uses the index. */
  String isAmong(List<String> columns, int rows) {
    String form = this == MYSQL ? "(%s) IN (%s)" : "(%s) IN (SELECT * FROM (VALUES %s) AS wanted)";
    return form.formatted(String.join(", ", columns), placeholders(columns.size(), rows));
  }

  /** Ends an INSERT, so that a row whose key exists has these columns replaced. */
  String orReplace(List<String> key, List<String> columns) {
    String form = this == MYSQL ? "%1$s = VALUES(%1$s)" : "%1$s = excluded.%1$s";
    String assignments = columns.stream().map(form::formatted).collect(Collectors.joining(", "));
    return this == MYSQL
        ? "ON DUPLICATE KEY UPDATE " + assignments
        : "ON CONFLICT (" + String.join(", ", key) + ") DO UPDATE SET " + assignments;
  }
}
