package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** HOT.GROUPS over the shards of a split board, for a field whose values are of one type. */
record MergedGroups<T>(MergedList list, Reader<T> reader, Class<T> type, Comparator<T> byValue) {
  /** Either of a board's methods for groups. */
  interface Reader<T> {
    Pending<List<Group<T>>> read(QueuedBoard shard, String field, int count, Word[] options);
  }

  List<Group<T>> read(String field, int count, Option[] paging) {
    int top = Word.valueOf(paging, "TOP", Integer.class).orElse(0);
    int offset = MergedList.checkedOffset(paging, count, top);
    List<Group<T>> parts = list.isCapped() ? ofEachItem(field) : ofEachShard(field, top);
    List<Group<T>> page =
        parts.stream().collect(Collectors.groupingBy(Group::group)).values().stream()
            .map(MergedGroups::addedUp)
            .sorted(
                Comparator.<Group<T>>comparingDouble(Group::score)
                    .reversed()
                    .thenComparing(Group::group, byValue))
            .skip(offset)
            .limit(count)
            .toList();
    UnaryOperator<Stream<String>> inOrder = list.isCapped() ? items -> items : sorterOf(page);
    return page.stream()
        .map(
            it ->
                new Group<>(
                    it.group(),
                    it.score(),
                    it.items(),
                    inOrder.apply(it.top().stream()).limit(top).toList()))
        .toList();
  }

  /** All of them, since a group that is low on every shard can still be first overall. */
  private List<Group<T>> ofEachShard(String field, int top) {
    int size =
        Math.max(1, Math.min(MergedList.LARGEST_PAGE, MergedList.MOST_ROWS / Math.max(top, 1)));
    Word[] options = top > 0 ? Word.with(list.options, Options.top(top)) : list.options;
    // A group that moves between two pages must not count twice.
    Map<Map.Entry<Board, T>, Group<T>> parts = new HashMap<>();
    List<Board> unfinished = list.shards.boards();
    for (int offset = 0; !unfinished.isEmpty(); offset += size) {
      Word[] from = Word.with(options, Options.offset(offset));
      var pages = list.shards.ask(unfinished, shard -> reader.read(shard, field, size, from));
      pages.forEach(
          (shard, page) -> page.forEach(it -> parts.put(Map.entry(shard, it.group()), it)));
      unfinished = unfinished.stream().filter(shard -> pages.get(shard).size() == size).toList();
    }
    return List.copyOf(parts.values());
  }

  /** In the list's order. No shard knows which of its items the whole list's cap lets in. */
  private List<Group<T>> ofEachItem(String field) {
    // The server checks the field.
    list.shards.ask(
        list.shards.boards().subList(0, 1), shard -> reader.read(shard, field, 0, list.options));
    List<Group<T>> parts = new ArrayList<>();
    for (Details row : list.whole()) {
      for (Object value : list.valuesOf(row, field)) {
        if (!type.isInstance(value)) {
          throw new IllegalArgumentException(
              "groups is for tags and text, and numberGroups for any other field");
        }
        parts.add(new Group<>(type.cast(value), row.score(), 1, List.of(row.item())));
      }
    }
    return parts;
  }

  /** The shards name their best items, but not their scores. */
  private UnaryOperator<Stream<String>> sorterOf(List<Group<T>> page) {
    List<String> named = page.stream().flatMap(group -> group.top().stream()).distinct().toList();
    Map<String, Details> rows =
        list.mget(named).stream()
            .filter(Objects::nonNull)
            .collect(Collectors.toMap(Details::item, row -> row));
    return items ->
        items.map(rows::get).filter(Objects::nonNull).sorted(list.order).map(Details::item);
  }

  private static <T> Group<T> addedUp(List<Group<T>> parts) {
    BigDecimal score =
        parts.stream()
            .map(part -> new BigDecimal(part.score())) // NOPMD: the exact value, to round once
            .reduce(BigDecimal.ZERO, BigDecimal::add);
    return new Group<>(
        parts.get(0).group(),
        score.setScale(6, RoundingMode.HALF_EVEN).doubleValue(),
        parts.stream().mapToLong(Group::items).sum(),
        parts.stream().flatMap(part -> part.top().stream()).toList());
  }
}
