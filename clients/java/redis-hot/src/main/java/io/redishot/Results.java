package io.redishot;

import static io.redishot.Reply.*;

import io.redishot.Reply.Fields;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns replies into results. */
record Results(Encoding encoding) {
  String id(Object reply) {
    return encoding.decodeId((byte[]) reply);
  }

  List<String> idList(Object reply) {
    return list(reply, this::id);
  }

  Details details(Object reply) {
    var row = new Fields(reply);
    Object people = row.find("people");
    Object histograms = row.find("histograms");
    return new Details(
        id(row.get("item")),
        real(row.get("score")),
        (Long) row.find("rank"),
        (Long) row.find("tier"),
        map(row.get("values"), Reply::number),
        map(row.get("standing"), Long.class::cast),
        flag(row.get("visible")),
        idList(row.get("tags")),
        orNull(row.find("data"), data -> new Json(text(data), encoding.mapping())),
        orNull(row.find("mine"), mine -> map(mine, Reply::number)),
        map(row.get("means"), Reply::real),
        (Long) row.find("previous"),
        orNull(row.find("outcome"), outcome -> constant(Outcome.class, outcome)),
        orNull(row.find("at"), Reply::time),
        (Long) row.find("filled"),
        map(people == null ? List.of() : people, Long.class::cast),
        map(histograms == null ? List.of() : histograms, Results::bins));
  }

  private static List<Bin> bins(Object reply) {
    return tuples(reply, row -> new Bin(real(row.get(0)), integer(row.get(1))));
  }

  List<Details> detailsList(Object reply) {
    return list(reply, this::details);
  }

  List<Scored> scores(Object reply) {
    List<?> flat = (List<?>) reply;
    return IntStream.range(0, flat.size() / 2)
        .mapToObj(index -> new Scored(id(flat.get(2 * index)), real(flat.get(2 * index + 1))))
        .toList();
  }

  Scored scoredFromDetails(Object reply) {
    var row = new Fields(reply);
    return new Scored(id(row.get("item")), real(row.get("score")));
  }

  Explanation explanation(Object reply) {
    var row = new Fields(reply);
    var settings = new Fields(row.get("settings"));
    return new Explanation(
        details(reply),
        new Explanation.Settings(
            flag(settings.get("available")),
            flag(settings.get("hidden")),
            orNull(settings.find("from"), Reply::time),
            orNull(settings.find("until"), Reply::time),
            (Long) settings.find("version"),
            map(settings.get("feeds"), Long.class::cast)),
        map(row.get("terms"), Reply::real),
        list(row.get("reasons"), reason -> constant(Explanation.Reason.class, reason)),
        text(row.get("advice")));
  }

  /** If the field is a number's after all, RESP3 sends a double. */
  String groupName(Object reply) {
    return reply instanceof Double number
        ? new BigDecimal(number, new MathContext(17)).stripTrailingZeros().toPlainString()
        : id(reply);
  }

  <T> Group<T> group(Object reply, Function<Object, T> value) {
    var row = new Fields(reply);
    return new Group<>(
        value.apply(row.get("group")),
        real(row.get("score")),
        integer(row.get("items")),
        idList(row.get("top")));
  }

  List<ActorState> actorStates(Object reply) {
    return tuples(
        reply,
        row -> new ActorState(id(row.get(0)), real(row.get(1)), orNull(row.get(2), Reply::time)));
  }

  Batch batch(Object reply, @Nullable String after) {
    var row = new Fields(reply);
    return new Batch(
        integer(row.get("batch")),
        tuples(row.get("counts"), this::countChange),
        tuples(row.get("states"), this::stateChange),
        after,
        orNull(row.find("cursor"), Reply::text));
  }

  private Batch.CountChange countChange(List<?> row) {
    BigDecimal delta =
        row.get(2) instanceof Long whole
            ? BigDecimal.valueOf(whole)
            : new BigDecimal(text(row.get(2)));
    return new Batch.CountChange(text(row.get(0)), id(row.get(1)), delta);
  }

  private Batch.StateChange stateChange(List<?> row) {
    return new Batch.StateChange(
        text(row.get(0)), id(row.get(1)), id(row.get(2)), orNull(row.get(3), Reply::real));
  }

  static List<Point> points(Object reply) {
    return tuples(reply, row -> new Point(time(row.get(0)), real(row.get(1))));
  }

  static List<Totals> totals(Object reply) {
    return tuples(
        reply, row -> new Totals(orNull(row.get(0), Reply::time), map(row.get(1), Reply::number)));
  }

  static EventResult eventResult(Object reply) {
    String message = text(reply);
    return HotException.codeOf(message)
        .map(code -> new EventResult(null, new HotException(code, message, null)))
        .orElseGet(() -> new EventResult(constant(Outcome.class, reply), null));
  }

  static DryRun dryRun(Object reply) {
    var row = new Fields(reply);
    return new DryRun(json(row.get("definition")), list(row.get("losses"), Reply::text));
  }

  static Info info(Object reply) {
    var row = new Fields(reply);
    return new Info(
        json(row.get("definition")),
        flag(row.get("defined")),
        time(row.get("now")),
        integer(row.get("pending")),
        integer(row.get("pending_imports")),
        integer(row.get("blocked_actors")),
        text(row.get("version")),
        integer(row.get("items")),
        integer(row.get("actors")),
        integer(row.get("memory")),
        map(row.get("memory_by"), Long.class::cast),
        Duration.ofMillis(integer(row.get("ahead"))),
        integer(row.get("counted")),
        integer(row.get("duplicates")),
        integer(row.get("limited")),
        integer(row.get("blocked")),
        list(row.get("warnings"), Reply::text));
  }
}
