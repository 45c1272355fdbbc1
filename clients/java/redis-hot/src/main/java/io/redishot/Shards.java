package io.redishot;

import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

/** Which shard has an item, and how several are asked at once. */
record Shards(Guard guard, Layout layout, Encoding encoding, List<Board> boards) {
  Board of(String item) {
    var checksum = new CRC32();
    checksum.update(encoding.encodeId(item));
    return boards.get((int) (checksum.getValue() % boards.size()));
  }

  Arguments words() {
    return new Arguments(encoding);
  }

  <T> Map<Board, T> ask(Collection<Board> some, Function<QueuedBoard, Pending<T>> command) {
    return send(some, (queued, shard) -> command.apply(queued));
  }

  <T> Collection<T> askAll(Function<QueuedBoard, Pending<T>> command) {
    return ask(boards, command).values();
  }

  /** Sends each shard its own share of the elements. */
  <E, T> Map<Board, T> askOwn(
      Collection<E> elements,
      Function<E, String> item,
      BiFunction<QueuedBoard, List<E>, Pending<T>> command) {
    Map<Board, List<E>> shares =
        elements.stream().collect(Collectors.groupingBy(element -> of(item.apply(element))));
    return send(shares.keySet(), (queued, shard) -> command.apply(queued, shares.get(shard)));
  }

  /** Takes each shard's answers about its share, and puts them back in the order of the items. */
  <T> List<T> gather(List<String> items, Function<Board, List<T>> answers) {
    Map<Board, Iterator<T>> remaining = new HashMap<>();
    return items.stream()
        .map(item -> remaining.computeIfAbsent(of(item), it -> answers.apply(it).iterator()).next())
        .toList();
  }

  /** Sends one command to each of these shards, together. */
  private <T> Map<Board, T> send(
      Collection<Board> some, BiFunction<QueuedBoard, Board, Pending<T>> command) {
    Pipeline pipeline = new Pipeline(guard, encoding);
    Map<Board, Pending<T>> pending = new LinkedHashMap<>();
    some.forEach(shard -> pending.put(shard, command.apply(pipeline.board(shard.key()), shard)));
    pipeline.execute();
    Map<Board, T> answers = new LinkedHashMap<>();
    pending.forEach((shard, answer) -> answers.put(shard, answer.get()));
    return answers;
  }
}
