package io.redishot;

import io.redishot.Options.BatchOption;
import io.redishot.Options.ClearOption;
import io.redishot.Options.DetailedEventOption;
import io.redishot.Options.DrainOption;
import io.redishot.Options.Force;
import io.redishot.Options.GetOption;
import io.redishot.Options.GroupOption;
import io.redishot.Options.ItemsOption;
import io.redishot.Options.ListOption;
import io.redishot.Options.SignalOption;
import io.redishot.Options.TopOption;
import io.redishot.Options.TotalsOption;
import io.redishot.Options.WatchOption;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The board at one key. A command that the server refuses throws {@link HotException}. */
public final class Board extends ItemCommands {
  private final Guard guard;
  private final Encoding encoding;
  private final String key;
  private final QueuedBoard commands;

  Board(Guard guard, Encoding encoding, String key) {
    this.guard = guard;
    this.encoding = encoding;
    this.key = key;
    this.commands = QueuedBoard.direct(key, encoding, guard::send);
  }

  @Override
  QueuedBoard boardOf(String item) {
    return commands;
  }

  /** The key, without any prefix that the Redis library adds. */
  public String key() {
    return key;
  }

  /** Creates or updates the board from JSON. Safe at every start-up. */
  public void define(String definition, Force... force) {
    commands.define(definition, force).get();
  }

  /**
   * Defines the board only if it is missing or a write created it. Such a default board is replaced
   * as if by {@link Options#force}. If this client has already defined the board, that definition
   * is used.
   */
  public void defineIfLost(String definition) {
    DefinedBoard.defineIfLost(guard.server(), key, definition);
  }

  /** What {@link #define} would make of the definition, and what it would lose. */
  public DryRun dryRun(String definition) {
    return commands.dryRun(definition).get();
  }

  /** The board's definition, size and counters. */
  public Info info() {
    return commands.info().get();
  }

  /** The board's time. */
  public Instant tick(Force... force) {
    return commands.tick(force).get();
  }

  /** Advances an event clock, and gives the board's time. */
  public Instant tick(Instant time, Force... force) {
    return commands.tick(time, force).get();
  }

  /** Wipes a window, or one period or signal of it. */
  public void clear(String window, ClearOption... options) {
    commands.clear(window, options).get();
  }

  /** {@link #add}, giving the item's details after the event. */
  public Details addWithDetails(
      String signal, String item, String actor, DetailedEventOption... options) {
    return commands.addWithDetails(signal, item, actor, options).get();
  }

  /** {@link #undo}, giving the item's details after the event. */
  public Details undoWithDetails(
      String signal, String item, String actor, DetailedEventOption... options) {
    return commands.undoWithDetails(signal, item, actor, options).get();
  }

  /** Records many events, each with its outcome or error. */
  public List<EventResult> madd(String signal, List<Event> events, BatchOption... options) {
    return commands.madd(signal, events, options).get();
  }

  /** The first items of a list. */
  public List<String> top(int count, TopOption... options) {
    return commands.top(count, options).get();
  }

  /** The first items of a list, and their scores. */
  public List<Scored> topWithScores(int count, TopOption... options) {
    return commands.topWithScores(count, options).get();
  }

  /** The first items of a list, with all that a page shows of them. */
  public List<Details> topWithDetails(int count, TopOption... options) {
    return commands.topWithDetails(count, options).get();
  }

  /** A whole list, read a page at a time as the stream is consumed. */
  public Stream<Scored> topIter(int pageSize, ListOption... options) {
    return Pages.ofList(pageSize, options, this::topWithScores);
  }

  /** {@link #topIter}, with details. */
  public Stream<Details> topIterWithDetails(int pageSize, GetOption... options) {
    return Pages.ofList(pageSize, options, this::topWithDetails);
  }

  /** {@link #top}, each time that it changes. */
  public Subscription<Update<String>> watch(int count, WatchOption... options) {
    return new Watch<>(guard, encoding, key, Form.items(options), count, options).subscription();
  }

  /** {@link #topWithScores}, each time that it changes. */
  public Subscription<Update<Scored>> watchWithScores(int count, WatchOption... options) {
    return new Watch<>(guard, encoding, key, Form.scores(options), count, options).subscription();
  }

  /** {@link #topWithDetails}, each time that it changes. */
  public Subscription<Update<Details>> watchWithDetails(int count, WatchOption... options) {
    return new Watch<>(guard, encoding, key, Form.DETAILS, count, options).subscription();
  }

  /** One item, listed or not. Empty only if the board is missing. */
  public Optional<Details> get(String item, GetOption... options) {
    return commands.get(item, options).get();
  }

  /** {@link #get} for each item. They are null only if the board is missing. */
  public List<@Nullable Details> mget(List<String> items, GetOption... options) {
    return commands.mget(items, options).get();
  }

  /** The length of a list. */
  public long card(ListOption... options) {
    return commands.card(options).get();
  }

  /** A list rolled up by {@code tags} or a text field. */
  public List<Group<String>> groups(String field, int count, GroupOption... options) {
    return commands.groups(field, count, options).get();
  }

  /** {@link #groups} for a number, boolean or time field. */
  public List<Group<Double>> numberGroups(String field, int count, GroupOption... options) {
    return commands.numberGroups(field, count, options).get();
  }

  /** Why an item stands where it does. */
  public Explanation explain(String item, ListOption... options) {
    return commands.explain(item, options).get();
  }

  /** The sums of counts and toggles in each kept period or step, oldest first. */
  public List<Totals> totals(TotalsOption... options) {
    return commands.totals(options).get();
  }

  /** Every item that the board knows, at least once. */
  public Stream<String> scan(int pageSize) {
    return Pages.ofCursor(
        cursor -> commands.step("HOT.SCAN", cursor, pageSize), new Results(encoding)::id);
  }

  /** The rows of HOT.EXPORT. */
  public Stream<Json> export(int pageSize) {
    return Pages.ofCursor(cursor -> commands.step("HOT.EXPORT", cursor, pageSize), Reply::json);
  }

  /** Takes items off all lists, and counts those newly hidden. */
  public long hide(Collection<String> items) {
    return commands.hide(items).get();
  }

  /** Reverses {@link #hide}, and counts the items that were hidden. */
  public long show(Collection<String> items) {
    return commands.show(items).get();
  }

  /** Deletes items, with their counts and settings. */
  public void delete(Collection<String> items) {
    commands.delete(items).get();
  }

  /** The items on which the actor has this signal, newest first. */
  public List<String> items(String signal, String actor, int count, ItemsOption... options) {
    return commands.items(signal, actor, count, options).get();
  }

  /** {@link #items}, with their details. */
  public List<Details> itemsWithDetails(
      String signal, String actor, int count, ItemsOption... options) {
    return commands.itemsWithDetails(signal, actor, count, options).get();
  }

  /** Gives one actor what another has, and counts the toggles and ratings moved. */
  public long merge(String source, String target) {
    return commands.merge(source, target).get();
  }

  /** Keeps actors' events from counting, and counts those newly blocked. */
  public long block(Collection<String> actors) {
    return commands.block(actors).get();
  }

  /** Reverses {@link #block}, and counts the actors that were blocked. */
  public long unblock(Collection<String> actors) {
    return commands.unblock(actors).get();
  }

  /** Undoes all that an actor did, however many calls it takes. */
  public Retracted retract(String actor, SignalOption... signal) {
    var total = new Retracted(0, 0);
    Reply.Fields step;
    do {
      step = commands.retractSome(actor, signal).get();
      total = total.plus(new Retracted((Long) step.get("events"), (Long) step.get("states")));
    } while (Reply.flag(step.get("more")));
    return total;
  }

  /** Erases an actor, and counts the toggles and ratings undone. */
  public long forget(String actor, SignalOption... signal) {
    return commands.forget(actor, signal).get();
  }

  /**
   * The open batch of changes, or a new one of up to so many rows. {@link #batches} is the loop.
   */
  public Optional<Batch> drain(int count) {
    return commands.drain(count).get();
  }

  /** Acknowledges all that the cursor in your database covers, and gives the next batch. */
  public Optional<Batch> drain(int count, String after) {
    return commands.drain(count, after).get();
  }

  /** Closes a batch, and says whether it was the open one. */
  public boolean ack(long batch) {
    return commands.ack(batch).get();
  }

  /**
   * The board's changes, for a database. With {@link Options#cursor}, commit each batch's rows with
   * its cursor, provided that the stored one is still its {@code after}. Without that option,
   * asking for a batch acknowledges the one before, and a batch can come again.
   */
  public Subscription<Batch> batches(int count, DrainOption... options) {
    return new Drain(guard, encoding, key, count, options).subscription();
  }
}
