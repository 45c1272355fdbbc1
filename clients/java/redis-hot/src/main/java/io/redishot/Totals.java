package io.redishot;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sums of counts and toggles in one period or step.
 *
 * @param start null in a total window
 * @param sums by signal, each a {@code Long}, or a {@code Double} where it may have decimals
 */
public record Totals(@Nullable Instant start, Map<String, Number> sums) {}
