package io.redishot.spring.writebehind;

import io.redishot.Board;

/** Where a board's changes go. */
interface Sink {
  /** Called before a board's first batch, and again after each failure. */
  default void prepare(Board board) {}

  /** Drains after the cursor, and commits the batch. Returns true if more rows may be waiting. */
  boolean moveBatch(Board board, String after);
}
