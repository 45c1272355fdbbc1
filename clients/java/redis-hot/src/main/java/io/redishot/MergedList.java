package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One list, read from the shards of a split board as a single board would give it.
 *
 * <p>An item's score depends on that item alone, so the list is the shards' lists merged. A shard
 * that applies CAP drops only items that the whole list drops too, so its capped list is enough.
 */
final class MergedList {
  static final int MOST_ROWS = 10_000;
  static final int LARGEST_PAGE = 1000;
  private static final int FIRST_PAGE = 100;
  private static final int LONGEST_TEXT = 512;

  final Shards shards;

  /** Those that choose the list, without those that choose a part of it. */
  final Word[] options;

  final Comparator<Row> order;
  private final Map<?, ?> definition;
  private final SplitWindow window;
  private final @Nullable Word cap;

  MergedList(Shards shards, Option[] given) {
    this.definition = shards.settle();
    this.shards = shards;
    this.options = Word.without(given, "OFFSET", "AFTER", "TOP");
    // Adding 0 makes -0 equal to it.
    this.order =
        Comparator.<Row>comparingDouble(row -> -row.score() + 0.0)
            .thenComparing(Row::item, shards.encoding()::compareIds);
    this.window = SplitWindow.chosen(definition, options);
    this.cap = Word.find(options, "CAP").orElse(null);
    if (window.decays()) {
      throw new UnsupportedOperationException(
          "Decay scores are rounded and moving, so shards can't be merged");
    }
  }

  static int checkedOffset(Option[] options, int count, int width) {
    int offset = Word.valueOf(options, "OFFSET", Integer.class).orElse(0);
    if (count < 0 || offset < 0 || width < 0 || (long) count * Math.max(width, 1) > MOST_ROWS) {
      throw mistake("a page has 0 to " + MOST_ROWS + " rows, and its offset can't be negative");
    }
    return offset;
  }

  boolean isCapped() {
    return cap != null;
  }

  List<Scored> scores(int count, Option[] paging) {
    return isCapped()
        ? page(Form.DETAILS, count, paging).stream().map(Scored::of).toList()
        : page(Form.scores(options), count, paging);
  }

  List<Details> details(int count, Option[] paging) {
    checkTiers();
    List<Details> rows = page(Form.DETAILS, count, paging);
    if (!Word.has(paging, "AFTER") || isCapped() || rows.isEmpty()) {
      return rows;
    }
    // Unique ranks follow on from the first.
    return window.sharesRanks()
        ? rankedByCounting(rows)
        : numbered(rows, rankedByCounting(rows.subList(0, 1)).get(0).rank());
  }

  List<@Nullable Details> lookUp(List<String> items) {
    checkTiers();
    List<@Nullable Details> rows = mget(items);
    List<Details> listed = rows.stream().filter(row -> row != null && row.rank() != null).toList();
    if (listed.isEmpty()) {
      return rows;
    }
    Details last = Collections.max(listed, order);
    List<Details> ranked =
        isCapped()
            ? walk(Form.DETAILS, null, FIRST_PAGE, (above, end) -> order.compare(end, last) >= 0)
            : rankedByCounting(listed);
    Map<String, Long> ranks = new HashMap<>();
    ranked.forEach(row -> ranks.put(row.item(), row.rank()));
    return rows.stream()
        .map(row -> row == null ? null : row.withRank(ranks.get(row.item())))
        .toList();
  }

  long length() {
    return isCapped()
        ? whole().size()
        : shards.askAll(shard -> shard.card(options)).stream().reduce(0L, Long::sum);
  }

  List<Details> whole() {
    return walk(Form.DETAILS, null, FIRST_PAGE, (rows, end) -> false);
  }

  /** With each rank as it is in the item's own shard. */
  List<@Nullable Details> mget(List<String> items) {
    return shards.askEach(items, item -> item, (shard, own) -> shard.mget(own, options));
  }

  /** As the server reads them: none where the data does not fit the field. */
  List<?> valuesOf(Details row, String field) {
    if (field.equals("tags")) {
      return row.tags();
    }
    String type = String.valueOf(Json.at(definition, "fields", field));
    if (type.equals("time")) {
      throw new UnsupportedOperationException(
          "A split board can't cap by a time, or group a capped list so");
    }
    Object value = row.data() == null ? null : row.data().at(field);
    if (value instanceof String string && type.equals("text")) {
      byte[] text = string.getBytes(UTF_8);
      return text.length <= LONGEST_TEXT ? List.of(shards.encoding().decodeId(text)) : List.of();
    }
    if (value instanceof Boolean flag && type.equals("boolean")) {
      return List.of(flag ? 1.0 : 0.0);
    }
    if (value instanceof Number written) {
      double number = written.doubleValue() + 0.0;
      if (type.equals("number") || type.equals("boolean") && (number == 0 || number == 1)) {
        return List.of(number);
      }
    }
    return List.of();
  }

  private <T extends Row> List<T> page(Form<T> form, int count, Option[] paging) {
    Scored after = Word.find(paging, "AFTER").map(MergedList::cursor).orElse(null);
    if (after != null && Word.has(paging, "OFFSET")) {
      throw mistake("a page starts either after an item or at an offset");
    }
    int offset = checkedOffset(paging, count, 1);
    Function<Collection<T>, List<T>> wanted =
        rows ->
            rows.stream()
                .filter(row -> after == null || order.compare(row, after) > 0)
                .skip(offset)
                .limit(count)
                .toList();
    // What a cap lets in depends on all that is above.
    Scored begin = isCapped() ? null : after;
    long size = Math.max(1, (long) offset + count);
    return wanted.apply(walk(form, begin, size, (rows, end) -> wanted.apply(rows).size() == count));
  }

  /** The list, down to where there is enough. From the top, details get their ranks. */
  private <T extends Row> List<T> walk(
      Form<T> form, @Nullable Row begin, long firstSize, BiPredicate<Collection<T>, Row> isEnough) {
    Map<String, T> rows = new LinkedHashMap<>();
    Map<Object, Integer> taken = new HashMap<>();
    Row after = begin;
    long size = firstSize;
    do {
      int count = (int) Math.min(size, LARGEST_PAGE);
      Word[] from = after == null ? options : Word.with(options, Options.after(Scored.of(after)));
      Collection<List<T>> pages = shards.askAll(shard -> shard.top(form, count, from));
      // Below the highest end of a full page, that shard may have more.
      T end =
          pages.stream()
              .filter(page -> page.size() == count)
              .map(page -> page.get(count - 1))
              .min(order)
              .orElse(null);
      for (T row : pages.stream().flatMap(List::stream).sorted(order).toList()) {
        boolean isSure = end == null || order.compare(row, end) <= 0;
        if (isSure && !rows.containsKey(row.item()) && passesCap(row, taken)) {
          rows.put(row.item(), row);
        }
      }
      after = end;
      size = 4L * count;
    } while (after != null && !isEnough.test(rows.values(), after));
    return begin == null ? numbered(rows.values(), 1) : List.copyOf(rows.values());
  }

  private boolean passesCap(Row row, Map<Object, Integer> taken) {
    if (cap == null) {
      return true;
    }
    boolean passes = true;
    for (Object value : valuesOf((Details) row, (String) cap.values().get(0))) {
      passes &= taken.merge(value, 1, Integer::sum) <= (Integer) cap.values().get(1);
    }
    return passes;
  }

  @SuppressWarnings("unchecked")
  private <T extends Row> List<T> numbered(Collection<T> rows, long first) {
    List<T> ranked = new ArrayList<>();
    Details above = null;
    for (T row : rows) {
      if (row instanceof Details details) {
        boolean isTied = window.sharesRanks() && above != null && above.score() == row.score();
        above = details.withRank(isTied ? above.rank() : first + ranked.size());
        ranked.add((T) above);
      } else {
        ranked.add(row);
      }
    }
    return Collections.unmodifiableList(ranked);
  }

  /** A question to a shard: how many of its items are above this place? */
  private record Probe(Board shard, Scored place) {}

  /** Adds to each rank within a shard the items that other shards have above it. */
  private List<Details> rankedByCounting(List<Details> rows) {
    Map<Probe, List<Details>> below =
        shards.ask(
            rows.stream().flatMap(this::probes).distinct().toList(),
            Probe::shard,
            (shard, probe) ->
                shard.topWithDetails(1, Word.with(options, Options.after(probe.place()))));
    List<Board> ended =
        below.keySet().stream()
            .filter(probe -> below.get(probe).isEmpty())
            .map(Probe::shard)
            .distinct()
            .toList();
    Map<Board, Long> lengths = shards.ask(ended, shard -> shard.card(options));
    ToLongFunction<Probe> above =
        probe ->
            below.get(probe).isEmpty()
                ? lengths.get(probe.shard())
                : below.get(probe).get(0).rank() - 1;
    return rows.stream()
        .map(row -> row.withRank(row.rank() + probes(row).mapToLong(above).sum()))
        .toList();
  }

  private Stream<Probe> probes(Details row) {
    // Just above a shared score, so that the items that have it are not counted.
    Scored place =
        window.sharesRanks() ? new Scored("-", Math.nextUp(row.score())) : Scored.of(row);
    Board own = shards.of(row.item());
    return shards.boards().stream().filter(it -> it != own).map(it -> new Probe(it, place));
  }

  private void checkTiers() {
    if (window.hasRelativeTiers()) {
      throw new UnsupportedOperationException(
          "A percentile tier is relative to one shard, so ask for scores");
    }
  }

  private static Scored cursor(Word after) {
    return new Scored(
        ((Arguments.Id) after.values().get(1)).text(), (Double) after.values().get(0));
  }

  private static HotException mistake(String message) {
    return new HotException(HotException.Code.ERR, "ERR " + message, null);
  }
}
