package io.redishot;

import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Changes for a database.
 *
 * @param after the cursor that it was drained after; commit it only if that is still the stored one
 * @param cursor the cursor to store with its rows, even if it has none
 */
public record Batch(
    long id,
    List<CountChange> counts,
    List<StateChange> states,
    @Nullable String after,
    @Nullable String cursor) {
  /** The net change of a count or toggle. */
  public record CountChange(String signal, String item, BigDecimal delta) {}

  /** The present state of a toggle (1 or 0) or a rating (null if withdrawn). */
  public record StateChange(String signal, String item, String actor, @Nullable Double state) {}
}
