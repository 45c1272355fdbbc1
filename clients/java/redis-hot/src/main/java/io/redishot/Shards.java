package io.redishot;

import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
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

  /** Sends one command for each question, together, and gives the answers in the same order. */
  <Q, T> Map<Q, T> ask(
      Collection<Q> questions,
      Function<Q, Board> shard,
      BiFunction<QueuedBoard, Q, Pending<T>> command) {
    Pipeline pipeline = new Pipeline(guard, encoding);
    Map<Q, Pending<T>> pending = new LinkedHashMap<>();
    for (Q question : questions) {
      pending.put(question, command.apply(pipeline.board(shard.apply(question).key()), question));
    }
    pipeline.execute();
    Map<Q, T> answers = new LinkedHashMap<>();
    pending.forEach((question, answer) -> answers.put(question, answer.get()));
    return answers;
  }

  <T> Map<Board, T> ask(Collection<Board> some, Function<QueuedBoard, Pending<T>> command) {
    return ask(some, shard -> shard, (queued, shard) -> command.apply(queued));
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
    return ask(
        shares.keySet(),
        shard -> shard,
        (queued, shard) -> command.apply(queued, shares.get(shard)));
  }

  /** {@link #askOwn}, where each element has an answer: they are put back in order. */
  <E, T> List<T> askEach(
      List<E> elements,
      Function<E, String> item,
      BiFunction<QueuedBoard, List<E>, Pending<List<T>>> command) {
    Map<Board, Iterator<T>> answers = new HashMap<>();
    askOwn(elements, item, command).forEach((shard, share) -> answers.put(shard, share.iterator()));
    return elements.stream().map(element -> answers.get(of(item.apply(element))).next()).toList();
  }

  /** Brings event clocks to the latest among them, and gives the board's definition. */
  Map<?, ?> settle() {
    var definition = (Map<?, ?>) infos(boards.subList(0, 1)).get(boards.get(0)).definition().at();
    if ("event".equals(definition.get("clock"))) {
      Map<Board, Info> infos = infos(boards);
      Instant now = Collections.max(infos.values().stream().map(Info::now).toList());
      List<Board> behind = boards.stream().filter(it -> infos.get(it).now().isBefore(now)).toList();
      ask(behind, shard -> shard.tick(now));
    }
    return definition;
  }

  private Map<Board, Info> infos(List<Board> some) {
    if (layout.isChecked(guard.server())) {
      try {
        Map<Board, Info> infos = ask(some, QueuedBoard::info);
        if (infos.values().stream().allMatch(Info::defined)) {
          return infos;
        }
      } catch (HotException refusal) {
        if (refusal.code() != HotException.Code.NOBOARD) {
          throw refusal;
        }
      }
    }
    layout.restore(guard.server());
    return ask(some, QueuedBoard::info);
  }
}
