package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * HOT.GROUPS over the shards of a split board.
 *
 * @param value reads a group's value
 */
record MergedGroups<T>(MergedList list, Function<Object, T> value) {
  /**
   * Some of a group's items.
   *
   * @param order identifies the group, and breaks ties between groups
   * @param places that of each of the group's {@code top} items
   */
  private record Part<T>(String order, double score, Group<T> group, List<String> places) {}

  List<Group<T>> read(String field, int count, Option[] paging) {
    int top = Word.valueOf(paging, "TOP", Integer.class).orElse(0);
    int offset = MergedList.checkedOffset(paging, count, top);
    Collection<Part<T>> parts = list.isCapped() ? ofEachItem(field) : ofEachShard(field, top);
    return parts.stream()
        .collect(Collectors.groupingBy(Part::order, TreeMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(same -> addedUp(same, top))
        .sorted(Comparator.<Group<T>>comparingDouble(Group::score).reversed())
        .skip(offset)
        .limit(count)
        .toList();
  }

  /** Reads all groups, since one that is low on every shard can still be first overall. */
  private Collection<Part<T>> ofEachShard(String field, int top) {
    int size =
        Math.max(1, Math.min(MergedList.LARGEST_PAGE, MergedList.MOST_ROWS / Math.max(top, 1)));
    Word[] options = top > 0 ? Word.with(list.options, Options.top(top)) : list.options;
    // A group that moves between two pages must not count twice.
    Map<Map.Entry<Board, String>, Part<T>> parts = new HashMap<>();
    List<Board> unfinished = list.shards.boards();
    for (int offset = 0; !unfinished.isEmpty(); offset += size) {
      Arguments words =
          list.shards.words().add(field).add(size).options(options).options(Options.offset(offset));
      var pages = list.reading.ask(unfinished, shard -> words.toCommand("HOT.GROUPS", shard.key()));
      pages.forEach(
          (shard, page) -> {
            var groups = Reply.list(page.reply(), it -> list.results.group(it, value)).iterator();
            for (Part<T> part : Reply.tuples(page.rows(), row -> part(row, groups.next()))) {
              parts.put(Map.entry(shard, part.order()), part);
            }
          });
      unfinished = unfinished.stream().filter(it -> pages.get(it).rows().size() == size).toList();
    }
    return parts.values();
  }

  private Part<T> part(List<?> row, Group<T> group) {
    return new Part<>(
        Reply.text(row.get(0)), Reply.real(row.get(1)), group, Reply.list(row.get(2), Reply::text));
  }

  /** Reads all items, since no shard knows which of its own the whole list's cap lets in. */
  private List<Part<T>> ofEachItem(String field) {
    List<Part<T>> parts = new ArrayList<>();
    for (Placed<Scored> row : list.whole(new Word("GROUPBY", List.of(field)))) {
      for (List<?> member : Reply.tuples(row.groups(), it -> it)) {
        double score = Reply.real(member.get(2));
        var group = new Group<>(value.apply(member.get(1)), score, 1, List.of(row.entry().item()));
        parts.add(new Part<>(Reply.text(member.get(0)), score, group, List.of(row.place())));
      }
    }
    return parts;
  }

  private Group<T> addedUp(List<Part<T>> parts, int top) {
    BigDecimal score = BigDecimal.ZERO;
    SortedMap<String, String> byPlace = new TreeMap<>();
    for (Part<T> part : parts) {
      score = score.add(new BigDecimal(part.score())); // NOPMD: the exact value, to round once
      var items = part.group().top().iterator();
      part.places().forEach(place -> byPlace.put(place, items.next()));
    }
    return new Group<>(
        parts.get(0).group().group(),
        score.setScale(6, RoundingMode.HALF_EVEN).doubleValue(),
        parts.stream().mapToLong(part -> part.group().items()).sum(),
        byPlace.values().stream().limit(top).toList());
  }
}
