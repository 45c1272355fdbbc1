package io.redishot;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a page shows of an item. The maps are by signal.
 *
 * @param rank from 1, or null if the item is not on the list
 * @param values each a {@code Long}, or a {@code Double} where it may have decimals
 * @param mine with a viewer, and after an event
 * @param previous with {@link Options#moves}
 * @param outcome after an event
 * @param at from {@code itemsWithDetails}
 * @param filled with {@link Options#fill}: 0, or the number of the window that the item came from
 * @param people by each name in the definition's {@code people}, how many different actors
 * @param histograms by each rating signal that has a {@code histogram}
 */
public record Details(
    String item,
    double score,
    @Nullable Long rank,
    @Nullable Long tier,
    Map<String, Number> values,
    Map<String, Long> standing,
    boolean visible,
    List<String> tags,
    @Nullable Json data,
    @Nullable Map<String, @Nullable Number> mine,
    Map<String, @Nullable Double> means,
    @Nullable Long previous,
    @Nullable Outcome outcome,
    @Nullable Instant at,
    @Nullable Long filled,
    Map<String, Long> people,
    Map<String, List<Bin>> histograms)
    implements Row {

  /** Whether the viewer has this toggle on, has rated, or has already been counted. */
  public boolean isMine(String signal) {
    Number state = mine == null ? null : mine.get(signal);
    // A rating is a Double, and may be 0.
    return state != null && !state.equals(0L);
  }

  Details withRank(@Nullable Long newRank) {
    return new Details(
        item,
        score,
        newRank,
        tier,
        values,
        standing,
        visible,
        tags,
        data,
        mine,
        means,
        previous,
        outcome,
        at,
        filled,
        people,
        histograms);
  }
}
