package io.redishot.tests;

import io.redishot.Event;
import io.redishot.Options;
import io.redishot.Scored;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** A driver's request as a call of the public method of that name, with arguments by name. */
record Request(ObjectNode fields) {
  private static final Set<String> NOT_ARGUMENTS =
      Set.of("board", "call", "shards", "binary", "explained", "stepwise");
  static final JsonMapper MAPPER = JsonMapper.shared();

  String call() {
    return fields.get("call").asString();
  }

  String board() {
    return fields.get("board").asString();
  }

  /** A method or option that the target's type lacks is unsupported. */
  Object invokeOn(Object target) throws ReflectiveOperationException {
    Map<String, JsonNode> given = new LinkedHashMap<>();
    fields.forEachEntry((name, value) -> given.put(camelCase(name), value));
    given.keySet().removeAll(NOT_ARGUMENTS);
    Method method =
        Stream.of(target.getClass().getMethods())
            .filter(it -> it.getName().equals(camelCase(call())))
            .filter(it -> given.keySet().containsAll(overloadingNames(it)))
            .max(Comparator.comparing(Method::getParameterCount))
            .orElseThrow(UnsupportedOperationException::new);
    List<Object> arguments = new ArrayList<>();
    for (Parameter parameter : method.getParameters()) {
      arguments.add(
          parameter.isVarArgs()
              ? options(given, parameter.getType().getComponentType())
              : argument(parameter, given.remove(parameter.getName())));
    }
    if (!method.isVarArgs() && !given.isEmpty()) {
      throw new IllegalArgumentException("Unexpected " + given.keySet());
    }
    try {
      return method.invoke(target, arguments.toArray());
    } catch (InvocationTargetException wrapper) {
      throw (RuntimeException) wrapper.getCause();
    }
  }

  /** The parameters that only one form of a method has. */
  private static List<String> overloadingNames(Method method) {
    return Stream.of(method.getParameters())
        .map(Parameter::getName)
        .filter(Set.of("time", "after")::contains)
        .toList();
  }

  private static Object argument(Parameter parameter, JsonNode value) {
    return switch (parameter.getName()) {
      case "count" -> value == null ? 1000 : value.asInt();
      case "pageSize" -> value == null ? 100 : value.asInt();
      case "definition" -> value.toString();
      case "time" -> time(value);
      case "value" -> number(value);
      case "events" ->
          value
              .valueStream()
              .map(it -> new Event(it.get(0).asString(), it.get(1).asString()))
              .toList();
      default -> MAPPER.treeToValue(value, parameter.getType());
    };
  }

  private static Object[] options(Map<String, JsonNode> given, Class<?> kind) {
    // A compiler would refuse it.
    if (given.containsKey("around")
        && kind != Options.TopOption.class
        && kind != Options.WatchOption.class) {
      throw new UnsupportedOperationException();
    }
    return given.entrySet().stream()
        .flatMap(it -> options(it.getKey(), it.getValue(), kind))
        .toArray(size -> (Object[]) Array.newInstance(kind, size));
  }

  private static Stream<Options.Option> options(String name, JsonNode value, Class<?> kind) {
    if (name.equals("tags") && kind != Options.Setting.class) {
      return value.valueStream().map(tag -> Options.tag(tag.asString()));
    }
    var byName = value.propertyStream();
    return switch (name) {
      case "fill" -> value.valueStream().map(window -> Options.fill(window.asString()));
      case "params" -> byName.map(it -> Options.param(it.getKey(), it.getValue()));
      case "segments" -> byName.map(it -> Options.segment(it.getKey(), text(it.getValue())));
      case "standsIn" -> byName.map(it -> Options.standsIn(it.getKey(), text(it.getValue())));
      default -> Stream.of(option(name, value));
    };
  }

  private static Options.Option option(String name, JsonNode value) {
    return switch (name) {
      case "after" -> Options.after(MAPPER.treeToValue(value, Scored.class));
      case "ago" -> Options.ago(value.asInt());
      case "all" -> Options.all();
      case "around" -> Options.around(value.asString());
      case "at" -> Options.at(time(value));
      case "available" -> Options.available(value.asBoolean());
      case "backfill" -> Options.backfill();
      case "by" -> Options.by(value.asString());
      case "cap" -> Options.cap(value.get(0).asString(), value.get(1).asInt());
      case "cursor" -> Options.cursor(Driver::askForCursor);
      case "data" -> Options.data(value);
      case "date" -> Options.date(LocalDate.parse(value.asString()));
      case "etag" -> Options.etag(value.asString());
      case "feed" -> Options.feed(value.asString());
      case "filter" -> Options.filter(value.asString());
      case "force" -> Options.force();
      case "id" -> Options.id(value.asString());
      case "imported" -> Options.imported();
      case "interval" -> Options.interval(Duration.ofMillis(value.asLong()));
      case "invisible" -> Options.invisible();
      case "item" -> Options.item(value.asString());
      case "marks" -> Options.marks();
      case "moves" -> Options.moves();
      case "offset" -> Options.offset(value.asInt());
      case "patch" -> Options.patch(value);
      case "poll" -> Options.poll(Duration.ofMillis(value.asLong()));
      case "replicas" -> Options.replicas(value.asInt());
      case "segment" -> Options.segment(value.get(0).asString(), text(value.get(1)));
      case "signal" -> Options.signal(value.asString());
      case "since" -> Options.since(time(value));
      case "span" -> Options.span(value.asInt());
      case "tags" -> Options.tags(value.valueStream().map(JsonNode::asString).toList());
      case "timeout" -> Options.timeout(Duration.ofMillis(value.asLong()));
      case "top" -> Options.top(value.asInt());
      case "untilEmpty" -> Options.untilEmpty();
      case "value" -> Options.value(number(value));
      case "version" -> Options.version(value.asLong());
      case "viewer" -> Options.viewer(value.asString());
      case "visibleFrom" -> Options.visibleFrom(time(value));
      case "visibleUntil" -> Options.visibleUntil(time(value));
      case "window" -> Options.window(value.asString());
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static String text(JsonNode value) {
    return value.isNull() ? null : value.asString();
  }

  private static Instant time(JsonNode milliseconds) {
    return milliseconds.isNull() ? null : Instant.ofEpochMilli(milliseconds.asLong());
  }

  private static Number number(JsonNode value) {
    return value.isString() ? new BigDecimal(value.asString()) : value.numberValue();
  }

  private static String camelCase(String name) {
    return Pattern.compile("_(.)")
        .matcher(name)
        .replaceAll(it -> it.group(1).toUpperCase(Locale.ROOT));
  }
}
