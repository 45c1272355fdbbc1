package io.redishot;

/** An item and its score. */
public record Scored(String item, double score) implements Row {
  static Scored of(Row row) {
    return new Scored(row.item(), row.score());
  }
}
