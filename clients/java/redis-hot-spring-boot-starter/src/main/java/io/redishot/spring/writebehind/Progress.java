package io.redishot.spring.writebehind;

import java.util.Set;

/**
 * A board's row in {@code hot_cursors}.
 *
 * @param batch the id of the last batch
 * @param toggles the signals whose totals have been counted from the states, and are kept so
 */
record Progress(String cursor, long batch, Set<String> toggles) {
  static final Progress START = new Progress("0", 0, Set.of());
}
