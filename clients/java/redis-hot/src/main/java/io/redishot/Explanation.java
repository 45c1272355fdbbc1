package io.redishot;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Why an item stands where it does.
 *
 * @param terms what each signal adds to the score
 * @param reasons why it is not listed, if it isn't
 */
public record Explanation(
    Details details,
    Settings settings,
    Map<String, Double> terms,
    List<Reason> reasons,
    String advice) {

  /** What {@code set} and {@code hide} have said of the item. */
  public record Settings(
      boolean available,
      boolean hidden,
      @Nullable Instant visibleFrom,
      @Nullable Instant visibleUntil,
      @Nullable Long version,
      Map<String, Long> feeds) {}

  /** What keeps an item off a list. */
  public enum Reason {
    ABSENT,
    HIDDEN,
    UNAVAILABLE,
    EARLY,
    ENDED,
    REQUIRE,
    SCORE,
    FILTER,
    CAP
  }
}
