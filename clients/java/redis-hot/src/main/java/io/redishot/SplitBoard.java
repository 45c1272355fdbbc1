package io.redishot;

import io.redishot.Options.ActorsOption;
import io.redishot.Options.BatchOption;
import io.redishot.Options.ClearOption;
import io.redishot.Options.Force;
import io.redishot.Options.GroupOption;
import io.redishot.Options.ItemsOption;
import io.redishot.Options.ListOption;
import io.redishot.Options.PageOption;
import io.redishot.Options.SignalOption;
import io.redishot.Options.TotalsOption;
import io.redishot.Options.Word;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One board over several keys. Each method gives what the same one of a single {@link Board} would,
 * or throws {@link UnsupportedOperationException} where the shards can't be merged exactly.
 */
public final class SplitBoard extends ItemCommands {
  private final Shards shards;

  SplitBoard(Shards shards) {
    this.shards = shards;
  }

  @Override
  QueuedBoard boardOf(String item) {
    return shard(item).boardOf(item);
  }

  /** The board that has this item. */
  public Board shard(String item) {
    return shards.of(item);
  }

  /** All the boards, in order of their keys' numbers. */
  public List<Board> shards() {
    return shards.boards();
  }

  /** Creates or updates every shard. */
  public void define(String definition, Force... force) {
    shards.layout().define(shards.guard().server(), definition, force);
  }

  /**
   * {@link Board#defineIfLost} for each shard. Lost shards get the definition of those that remain.
   */
  public void defineIfLost(String definition) {
    shards.layout().defineIfLost(shards.guard().server(), definition);
  }

  public Instant tick(Force... force) {
    return Collections.max(shards.askAll(shard -> shard.tick(force)));
  }

  public Instant tick(Instant time, Force... force) {
    return Collections.max(shards.askAll(shard -> shard.tick(time, force)));
  }

  public void clear(String window, ClearOption... options) {
    new Reading(shards).alignClocks();
    shards.askAll(shard -> shard.clear(window, options));
  }

  public List<EventResult> madd(String signal, List<Event> events, BatchOption... options) {
    var outcomes =
        shards.askOwn(events, Event::item, (shard, own) -> shard.madd(signal, own, options));
    return shards.gather(events.stream().map(Event::item).toList(), outcomes::get);
  }

  public List<String> top(int count, PageOption... options) {
    return topWithScores(count, options).stream().map(Scored::item).toList();
  }

  public List<Scored> topWithScores(int count, PageOption... options) {
    return new MergedList(shards, options).scores(count);
  }

  public List<Details> topWithDetails(int count, PageOption... options) {
    return new MergedList(shards, options).details(count);
  }

  public Stream<Scored> topIter(int pageSize, ListOption... options) {
    return Pages.ofList(pageSize, options, this::topWithScores);
  }

  public Stream<Details> topIterWithDetails(int pageSize, ListOption... options) {
    return Pages.ofList(pageSize, options, this::topWithDetails);
  }

  public Optional<Details> get(String item, ListOption... options) {
    return Optional.ofNullable(mget(List.of(item), options).get(0));
  }

  public List<@Nullable Details> mget(List<String> items, ListOption... options) {
    return new MergedList(shards, options).lookUp(items);
  }

  public long card(ListOption... options) {
    return new MergedList(shards, options).length();
  }

  public List<Group<String>> groups(String field, int count, GroupOption... options) {
    var list = new MergedList(shards, options);
    return new MergedGroups<>(list, list.results::groupName).read(field, count, options);
  }

  public List<Group<Double>> numberGroups(String field, int count, GroupOption... options) {
    var list = new MergedList(shards, options);
    return new MergedGroups<>(list, Reply::real).read(field, count, options);
  }

  public List<Totals> totals(TotalsOption... options) {
    return MergedTotals.read(shards, options);
  }

  public Stream<String> scan(int pageSize) {
    return shards.boards().stream().flatMap(shard -> shard.scan(pageSize));
  }

  public long hide(Collection<String> items) {
    return sum(shards.askOwn(items, item -> item, QueuedBoard::hide).values());
  }

  public long show(Collection<String> items) {
    return sum(shards.askOwn(items, item -> item, QueuedBoard::show).values());
  }

  public void delete(Collection<String> items) {
    shards.askOwn(items, item -> item, QueuedBoard::delete);
  }

  public List<String> items(String signal, String actor, int count, ItemsOption... options) {
    int offset = MergedList.checkedOffset(options, count, 1);
    Arguments words = shards.words().add(signal).id(actor).add((long) offset + count);
    var answers =
        new Reading(shards).askAll("HOT.ITEMS", words.options(Word.without(options, "OFFSET")));
    return Placed.inOrder(answers, new Results(shards.encoding())::idList).stream()
        .skip(offset)
        .limit(count)
        .map(Placed::entry)
        .toList();
  }

  @Override
  public List<ActorState> actors(String signal, String item, int count, ActorsOption... options) {
    if (item.isEmpty()) {
      throw new UnsupportedOperationException(
          "A split board can't rank actors over all items; ask each shard");
    }
    return super.actors(signal, item, count, options);
  }

  public long merge(String source, String target) {
    return sum(shards.askAll(shard -> shard.merge(source, target)));
  }

  public long block(Collection<String> actors) {
    return Collections.max(shards.askAll(shard -> shard.block(actors)));
  }

  public long unblock(Collection<String> actors) {
    return Collections.max(shards.askAll(shard -> shard.unblock(actors)));
  }

  public Retracted retract(String actor, SignalOption... signal) {
    return shards.boards().stream()
        .map(shard -> shard.retract(actor, signal))
        .reduce(new Retracted(0, 0), Retracted::plus);
  }

  public long forget(String actor, SignalOption... signal) {
    new Reading(shards).alignClocks();
    return sum(shards.askAll(shard -> shard.forget(actor, signal)));
  }

  private static long sum(Collection<Long> counts) {
    return counts.stream().reduce(0L, Long::sum);
  }
}
