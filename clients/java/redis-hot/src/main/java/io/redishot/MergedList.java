package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import io.redishot.Reading.Answer;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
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

  final Shards shards;
  final Reading reading;
  final Results results;

  /** Those that choose the list, without those that choose a part of it. */
  final Word[] options;

  private final Option[] given;

  MergedList(Shards shards, Option[] given) {
    this.shards = shards;
    this.reading = new Reading(shards);
    this.results = new Results(shards.encoding());
    this.options = Word.without(given, "OFFSET", "AFTER", "TOP");
    this.given = given;
  }

  /** The shards are asked for other pages than the caller's, so they can't check it. */
  static int checkedOffset(Option[] options, int count, int width) {
    int offset = Word.valueOf(options, "OFFSET", Integer.class).orElse(0);
    if (count < 0 || offset < 0 || width < 0 || (long) count * Math.max(width, 1) > MOST_ROWS) {
      throw mistake("a page has 0 to " + MOST_ROWS + " rows, and its offset can't be negative");
    }
    return offset;
  }

  boolean isCapped() {
    return Word.has(options, "CAP");
  }

  List<Scored> scores(int count) {
    return page(walkToEndOfPage(Form.scores(options), count), count).map(Placed::entry).toList();
  }

  List<Details> details(int count) {
    List<Placed<Details>> rows = walkToEndOfPage(Form.DETAILS, count);
    Map<String, Long> ranks = ranksFromTop(rows);
    if (!rows.isEmpty() && Word.has(given, "AFTER") && !isCapped()) {
      // A tie may have begun above the page. The ranks after that tie follow one another.
      int tied = (int) ranks.values().stream().filter(rank -> rank == 1).count();
      Placed<Details> first = rows.get(0);
      Placed<Details> next = tied < rows.size() ? rows.get(tied) : first;
      Map<String, Long> counted = countRanks(List.of(first, next));
      long firstRank = counted.get(first.entry().item());
      long shift = counted.get(next.entry().item()) - (tied + 1);
      ranks.replaceAll((item, rank) -> rank == 1 ? firstRank : rank + shift);
    }
    return page(rows, count)
        .map(Placed::entry)
        .map(it -> it.withRank(ranks.get(it.item())))
        .toList();
  }

  List<@Nullable Details> lookUp(List<String> items) {
    Map<Board, List<String>> shares = items.stream().collect(Collectors.groupingBy(shards::of));
    Map<Board, Answer> answers =
        reading.ask(
            shards.boards(),
            shard -> {
              List<String> own = shares.getOrDefault(shard, List.of());
              Arguments words = shards.words().add(own.size()).ids(own).options(options);
              // A shard that has none of the items is asked for an empty page, and so for its time.
              return words.toCommand(own.isEmpty() ? "HOT.TOP" : "HOT.MGET", shard.key());
            });
    List<Placed<Details>> listed = Placed.inOrder(answers.values(), results::detailsList);
    Map<String, Long> ranks = new HashMap<>();
    if (!listed.isEmpty()) {
      ranks.putAll(isCapped() ? findRanks(listed) : countRanks(listed));
    }
    return shards.gather(items, shard -> results.detailsList(answers.get(shard).reply())).stream()
        .map(row -> row.withRank(ranks.get(row.item())))
        .toList();
  }

  long length() {
    return isCapped()
        ? whole().size()
        : reading.askAll("HOT.CARD", shards.words().options(options)).stream()
            .mapToLong(answer -> Reply.integer(answer.reply()))
            .sum();
  }

  List<Placed<Scored>> whole(Word... more) {
    return walk(Form.scores(options), LARGEST_PAGE, (rows, end) -> false, more);
  }

  private <T extends Row> List<Placed<T>> walkToEndOfPage(Form<T> form, int count) {
    if (Word.has(given, "AFTER") && Word.has(given, "OFFSET")) {
      throw mistake("a page starts either after an item or at an offset");
    }
    long size = Math.max(1, (long) checkedOffset(given, count, 1) + count);
    Word[] after = Word.find(given, "AFTER").stream().toArray(Word[]::new);
    return walk(form, size, (rows, end) -> page(rows, count).count() == count, after);
  }

  private <T> Stream<Placed<T>> page(Collection<Placed<T>> rows, int count) {
    return rows.stream()
        .filter(row -> !row.skip())
        .skip(checkedOffset(given, count, 1))
        .limit(count);
  }

  /** Reads on until {@code isEnough} accepts the rows, which are complete down to a place. */
  private <T extends Row> List<Placed<T>> walk(
      Form<T> form,
      long firstSize,
      BiPredicate<Collection<Placed<T>>, String> isEnough,
      Word... more) {
    // An item whose score falls between two rounds is read twice, and must be listed once.
    Map<String, Placed<T>> rows = new LinkedHashMap<>();
    Map<String, Integer> taken = new HashMap<>();
    int most = Word.find(options, "CAP").map(cap -> (Integer) cap.values().get(1)).orElse(0);
    String end = null;
    long size = firstSize;
    do {
      int count = (int) Math.min(size, LARGEST_PAGE);
      Arguments words = shards.words().add(count).options(options).options(more);
      form.words().forEach(words::add);
      Collection<Answer> answers =
          reading.askAll("HOT.TOP", end == null ? words : words.add("PAST").add(end));
      // Below the highest end of a full page, that shard may have more.
      end =
          answers.stream()
              .flatMap(answer -> answer.rows().stream().skip(count - 1))
              .map(Placed::placeOf)
              .min(Comparator.naturalOrder())
              .orElse(null);
      for (Placed<T> row : Placed.inOrder(answers, reply -> form.read().apply(results, reply))) {
        String item = row.entry().item();
        boolean isNext =
            (end == null || row.place().compareTo(end) <= 0) && !rows.containsKey(item);
        if (isNext && (row.cap() == null || taken.merge(row.cap(), 1, Integer::sum) <= most)) {
          rows.put(item, row);
        }
      }
      size = 4L * count;
    } while (end != null && !isEnough.test(rows.values(), end));
    return List.copyOf(rows.values());
  }

  private Map<String, Long> countRanks(List<Placed<Details>> rows) {
    Arguments words = shards.words().options(options);
    rows.forEach(row -> words.add("ABOVE").add(row.place()));
    Collection<Answer> answers = reading.askAll("HOT.CARD", words);
    Map<String, Long> ranks = new HashMap<>();
    for (int index = 0; index < rows.size(); index++) {
      long rank = 1;
      for (Answer answer : answers) {
        rank += Reply.integer(answer.rows().get(index));
      }
      ranks.put(rows.get(index).entry().item(), rank);
    }
    return ranks;
  }

  /** What a cap lets in depends on all that is above, so the list is read from its top. */
  private Map<String, Long> findRanks(List<Placed<Details>> rows) {
    String last = rows.get(rows.size() - 1).place();
    return ranksFromTop(
        walk(Form.scores(options), FIRST_PAGE, (above, end) -> end.compareTo(last) >= 0));
  }

  private static <T extends Row> Map<String, Long> ranksFromTop(List<Placed<T>> rows) {
    Map<String, Long> byTie = new HashMap<>();
    Map<String, Long> byItem = new HashMap<>();
    for (Placed<T> row : rows) {
      byItem.put(row.entry().item(), byTie.computeIfAbsent(row.tie(), tie -> byItem.size() + 1L));
    }
    return byItem;
  }

  private static HotException mistake(String message) {
    return new HotException(HotException.Code.ERR, "ERR " + message, null);
  }
}
