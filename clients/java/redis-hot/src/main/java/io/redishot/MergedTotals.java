package io.redishot;

import io.redishot.Options.TotalsOption;
import io.redishot.Options.Word;
import io.redishot.transport.Command;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** HOT.TOTALS over the shards of a split board. */
final class MergedTotals {
  private record Cell(@Nullable Instant start, String signal) {}

  private MergedTotals() {}

  static List<Totals> read(Shards shards, TotalsOption... options) {
    Arguments words = shards.words().options(options);
    Function<Board, Command> question = shard -> words.toCommand("HOT.TOTALS", shard.key());
    var own = Word.valueOf(options, "ITEM", Arguments.Id.class).map(it -> shards.of(it.text()));
    var answers = new Reading(shards).ask(own.map(List::of).orElseGet(shards::boards), question);
    // Another shard's events may have begun a period that this shard has not seen.
    if (own.isPresent() && "tick".equals(answers.get(own.get()).rule())) {
      answers = new Reading(shards).ask(shards.boards(), question);
    }
    return merged(answers.values().stream().map(it -> Results.totals(it.reply())).toList());
  }

  /** Wall clocks may stand in different periods. The rows are those of the latest clock. */
  private static List<Totals> merged(List<List<Totals>> replies) {
    Map<Cell, List<Number>> parts = new HashMap<>();
    for (Totals row : replies.stream().flatMap(List::stream).toList()) {
      for (var part : row.sums().entrySet()) {
        var cell = new Cell(row.start(), part.getKey());
        parts.computeIfAbsent(cell, it -> new ArrayList<>()).add(part.getValue());
      }
    }
    return Collections.max(replies, Comparator.comparing(MergedTotals::lastStart)).stream()
        .map(
            row -> {
              Map<String, Number> sums = new LinkedHashMap<>(row.sums());
              sums.replaceAll((signal, own) -> addedUp(parts.get(new Cell(row.start(), signal))));
              return new Totals(row.start(), Collections.unmodifiableMap(sums));
            })
        .toList();
  }

  private static Instant lastStart(List<Totals> rows) {
    return Objects.requireNonNullElse(rows.get(rows.size() - 1).start(), Instant.EPOCH);
  }

  /** A double's spelling is the decimal that the shard has, so nothing is rounded twice. */
  private static Number addedUp(List<Number> parts) {
    BigDecimal sum =
        parts.stream()
            .map(it -> new BigDecimal(it.toString()))
            .reduce(BigDecimal::add)
            .orElseThrow();
    if (parts.stream().allMatch(Long.class::isInstance)
        && sum.toBigInteger().bitLength() < Long.SIZE) {
      return sum.longValue();
    }
    return sum.doubleValue();
  }
}
