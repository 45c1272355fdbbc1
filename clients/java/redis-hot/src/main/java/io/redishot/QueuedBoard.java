package io.redishot;

import io.redishot.Options.ActorsOption;
import io.redishot.Options.BatchOption;
import io.redishot.Options.ClearOption;
import io.redishot.Options.DetailedEventOption;
import io.redishot.Options.EventOption;
import io.redishot.Options.Force;
import io.redishot.Options.GetOption;
import io.redishot.Options.GroupOption;
import io.redishot.Options.HistoryOption;
import io.redishot.Options.ImportOption;
import io.redishot.Options.ItemsOption;
import io.redishot.Options.ListOption;
import io.redishot.Options.Option;
import io.redishot.Options.Setting;
import io.redishot.Options.SignalOption;
import io.redishot.Options.TopOption;
import io.redishot.Options.TotalsOption;
import io.redishot.transport.Command;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A board in a {@link Pipeline}. It has each method of {@link Board} that is one command. */
public final class QueuedBoard {
  private final String key;
  private final Encoding encoding;
  private final Results results;
  private final Function<Command, Supplier<@Nullable Object>> queue;

  QueuedBoard(String key, Encoding encoding, Function<Command, Supplier<@Nullable Object>> queue) {
    this.key = key;
    this.encoding = encoding;
    this.results = new Results(encoding);
    this.queue = queue;
  }

  /** A board with no pipeline, each of whose commands is sent when its result is asked for. */
  static QueuedBoard direct(
      String key, Encoding encoding, Function<Command, @Nullable Object> send) {
    return new QueuedBoard(key, encoding, command -> () -> send.apply(command));
  }

  public Pending<@Nullable Void> define(String definition, Force... force) {
    return send("HOT.DEFINE", words().add(definition).options(force), Reply::nothing);
  }

  public Pending<DryRun> dryRun(String definition) {
    return send("HOT.DEFINE", words().add(definition).add("DRYRUN"), Results::dryRun);
  }

  public Pending<Info> info() {
    return send("HOT.INFO", words(), Results::info);
  }

  public Pending<Instant> tick(Force... force) {
    return send("HOT.TICK", words().options(force), Reply::time);
  }

  public Pending<Instant> tick(Instant time, Force... force) {
    return send("HOT.TICK", words().add(time.toEpochMilli()).options(force), Reply::time);
  }

  public Pending<@Nullable Void> clear(String window, ClearOption... options) {
    return send("HOT.CLEAR", words().add(window).options(options), Reply::nothing);
  }

  public Pending<Boolean> view(String item, String actor, EventOption... options) {
    return send("HOT.VIEW", words().id(item).id(actor).eventOptions(options), Reply::flag);
  }

  public Pending<Boolean> like(String item, String actor, EventOption... options) {
    return send("HOT.LIKE", words().id(item).id(actor).eventOptions(options), Reply::flag);
  }

  public Pending<Boolean> unlike(String item, String actor, EventOption... options) {
    return send("HOT.UNLIKE", words().id(item).id(actor).eventOptions(options), Reply::flag);
  }

  public Pending<Boolean> rate(String item, String actor, Number value, EventOption... options) {
    return send(
        "HOT.RATE", words().id(item).id(actor).add(value).eventOptions(options), Reply::flag);
  }

  public Pending<Boolean> add(String signal, String item, String actor, EventOption... options) {
    return send("HOT.ADD", event(signal, item, actor, options), Reply::flag);
  }

  public Pending<Boolean> undo(String signal, String item, String actor, EventOption... options) {
    return send("HOT.UNDO", event(signal, item, actor, options), Reply::flag);
  }

  public Pending<Details> addWithDetails(
      String signal, String item, String actor, DetailedEventOption... options) {
    return send("HOT.ADD", event(signal, item, actor, options).add("DETAILS"), results::details);
  }

  public Pending<Details> undoWithDetails(
      String signal, String item, String actor, DetailedEventOption... options) {
    return send("HOT.UNDO", event(signal, item, actor, options).add("DETAILS"), results::details);
  }

  public Pending<List<EventResult>> madd(
      String signal, List<Event> events, BatchOption... options) {
    if (events.isEmpty()) {
      return List::of;
    }
    Arguments words = words().add(signal).add(events.size());
    events.forEach(event -> words.id(event.item()).id(event.actor()));
    words.add("OUTCOMES").eventOptions(options);
    return send("HOT.MADD", words, reply -> Reply.list(reply, Results::eventResult));
  }

  public Pending<Boolean> importValue(
      String window, String signal, String item, Number value, ImportOption... options) {
    Arguments words = words().add(window).add(signal).id(item).add(value).options(options);
    return send("HOT.IMPORT", words, Reply::flag);
  }

  public Pending<Boolean> addPerson(String people, String item, String actor, Instant time) {
    Arguments words = words().add(people).id(item).id(actor).add(time.toEpochMilli());
    return send("HOT.ADDPERSON", words, Reply::flag);
  }

  public Pending<List<String>> top(int count, TopOption... options) {
    return top(Form.items(options), count, options);
  }

  public Pending<List<Scored>> topWithScores(int count, TopOption... options) {
    return top(Form.scores(options), count, options);
  }

  public Pending<List<Details>> topWithDetails(int count, TopOption... options) {
    return top(Form.DETAILS, count, options);
  }

  public Pending<Optional<Details>> get(String item, GetOption... options) {
    return send("HOT.GET", words().id(item).options(options), optional(results::details));
  }

  public Pending<List<@Nullable Details>> mget(List<String> items, GetOption... options) {
    Arguments words = words().add(items.size()).ids(items).options(options);
    return items.isEmpty() ? List::of : send("HOT.MGET", words, results::detailsList);
  }

  public Pending<Long> card(ListOption... options) {
    return send("HOT.CARD", words().options(options), Reply::integer);
  }

  public Pending<List<Group<String>>> groups(String field, int count, GroupOption... options) {
    return groups(results::groupName, field, count, options);
  }

  public Pending<List<Group<Double>>> numberGroups(
      String field, int count, GroupOption... options) {
    return groups(Reply::real, field, count, options);
  }

  public Pending<Explanation> explain(String item, ListOption... options) {
    return send("HOT.EXPLAIN", words().id(item).options(options), results::explanation);
  }

  public Pending<List<Point>> history(String item, HistoryOption... options) {
    return send("HOT.HISTORY", words().id(item).options(options), Results::points);
  }

  public Pending<List<Totals>> totals(TotalsOption... options) {
    return send("HOT.TOTALS", words().options(options), Results::totals);
  }

  public Pending<Boolean> set(String item, Setting... settings) {
    return send("HOT.SET", words().id(item).options(settings), Reply::flag);
  }

  public Pending<Long> hide(Collection<String> items) {
    return onEach("HOT.HIDE", items, Reply::integer);
  }

  public Pending<Long> show(Collection<String> items) {
    return onEach("HOT.SHOW", items, Reply::integer);
  }

  public Pending<@Nullable Void> delete(Collection<String> items) {
    return onEach("HOT.DEL", items, Reply::nothing);
  }

  public Pending<List<String>> items(
      String signal, String actor, int count, ItemsOption... options) {
    return send(
        "HOT.ITEMS", words().add(signal).id(actor).add(count).options(options), results::idList);
  }

  public Pending<List<Details>> itemsWithDetails(
      String signal, String actor, int count, ItemsOption... options) {
    Arguments words = words().add(signal).id(actor).add(count).options(options).add("DETAILS");
    return send("HOT.ITEMS", words, results::detailsList);
  }

  public Pending<List<ActorState>> actors(
      String signal, String item, int count, ActorsOption... options) {
    return send(
        "HOT.ACTORS",
        words().add(signal).id(item).add(count).options(options),
        results::actorStates);
  }

  public Pending<Long> merge(String source, String target) {
    return send("HOT.MERGE", words().id(source).id(target), Reply::integer);
  }

  public Pending<Long> block(Collection<String> actors) {
    return onEach("HOT.BLOCK", actors, Reply::integer);
  }

  public Pending<Long> unblock(Collection<String> actors) {
    return onEach("HOT.UNBLOCK", actors, Reply::integer);
  }

  public Pending<Long> forget(String actor, SignalOption... signal) {
    return send("HOT.FORGET", words().id(actor).options(signal), Reply::integer);
  }

  public Pending<Optional<Batch>> drain(int count) {
    return send(
        "HOT.DRAIN",
        words().add("COUNT").add(count),
        optional(reply -> results.batch(reply, null)));
  }

  public Pending<Optional<Batch>> drain(int count, String after) {
    Arguments words = words().add("AFTER").add(after).add("COUNT").add(count);
    return send("HOT.DRAIN", words, optional(reply -> results.batch(reply, after)));
  }

  public Pending<Boolean> ack(long batch) {
    return send("HOT.ACK", words().add(batch), Reply::flag);
  }

  Pending<@Nullable Void> defineIfLost(String definition) {
    return send("HOT.DEFINE", words().add(definition).add("NX"), Reply::nothing);
  }

  <T> Pending<List<T>> top(Form<T> form, int count, Option... options) {
    Arguments words = words().add(count).options(options);
    form.words().forEach(words::add);
    return send("HOT.TOP", words, reply -> form.read().apply(results, reply));
  }

  <T> Pending<Optional<Update<T>>> btop(
      Form<T> form, String etag, long waitMillis, int count, Option... options) {
    Arguments words = words().add(etag).add(waitMillis).add(count).options(options);
    form.words().forEach(words::add);
    return send(
        "HOT.BTOP",
        words,
        optional(
            reply -> {
              List<?> pair = (List<?>) reply;
              return new Update<>(Reply.text(pair.get(0)), form.read().apply(results, pair.get(1)));
            }));
  }

  /** One step of HOT.SCAN or HOT.EXPORT: the next cursor, and the rows. */
  Pending<List<?>> step(String name, String cursor, int count) {
    return send(name, words().add(cursor).add("COUNT").add(count), reply -> (List<?>) reply);
  }

  Pending<Reply.Fields> retractSome(String actor, SignalOption... signal) {
    return send("HOT.RETRACT", words().id(actor).options(signal), Reply.Fields::new);
  }

  private <T> Pending<List<Group<T>>> groups(
      Function<Object, T> value, String field, int count, Option... options) {
    Arguments words = words().add(field).add(count).options(options);
    return send("HOT.GROUPS", words, reply -> Reply.list(reply, row -> results.group(row, value)));
  }

  private <T extends @Nullable Object> Pending<T> onEach(
      String name, Collection<String> several, Function<Object, T> read) {
    return several.isEmpty() ? () -> read.apply(0L) : send(name, words().ids(several), read);
  }

  private Arguments words() {
    return new Arguments(encoding);
  }

  private Arguments event(String signal, String item, String actor, Option... options) {
    return words().add(signal).id(item).id(actor).eventOptions(options);
  }

  private static <T> Function<@Nullable Object, Optional<T>> optional(Function<Object, T> read) {
    return reply -> Optional.ofNullable(reply).map(read);
  }

  private <T extends @Nullable Object> Pending<T> send(
      String name, Arguments words, Function<Object, T> read) {
    Supplier<@Nullable Object> reply = queue.apply(words.toCommand(name, key));
    return () -> {
      try {
        return read.apply(reply.get());
      } catch (RuntimeException failure) {
        throw HotException.translate(failure);
      }
    };
  }
}
