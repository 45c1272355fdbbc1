package io.redishot.tests;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.EventResult;
import io.redishot.HotException;
import io.redishot.Json;
import io.redishot.Pending;
import io.redishot.RedisHot;
import io.redishot.Subscription;
import io.redishot.transport.Command;
import io.redishot.transport.Transport;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes the calls that the shared tests ask for. tests/clients/drivers.py has the protocol. */
final class Driver {
  private static final BufferedReader IN =
      new BufferedReader(new InputStreamReader(System.in, UTF_8));
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

  private final Transport transport;
  private Subscription<?> subscription;
  private Iterator<?> values;
  private FutureTask<?> started;

  private Driver(Transport transport) {
    this.transport = transport;
  }

  public static void main(String[] arguments) throws IOException {
    var libraries =
        new Libraries(
            Integer.parseInt(arguments[1]),
            Integer.parseInt(arguments[2]),
            arguments[3],
            Duration.ofMillis(Long.parseLong(arguments[4])));
    var driver = new Driver(libraries.transport(arguments[0]));
    for (String line = IN.readLine(); line != null; line = IN.readLine()) {
      var request = new Request((ObjectNode) Request.MAPPER.readTree(line));
      OUT.println(Json.of(answer(() -> driver.run(request), request.fields().has("explained"))));
    }
    System.exit(0);
  }

  static String askForCursor() {
    OUT.println(Json.of(Map.of("question", "cursor")));
    JsonNode answer = Request.MAPPER.readTree(IN.lines().findFirst().orElseThrow());
    if (answer.has("failure")) {
      throw new IllegalStateException(answer.get("failure").asString());
    }
    return answer.get("cursor").stringValue();
  }

  private Object run(Request request)
      throws ReflectiveOperationException, InterruptedException, ExecutionException {
    JsonNode fields = request.fields();
    var hot = new RedisHot(transport, fields.has("binary") ? ISO_8859_1 : UTF_8);
    switch (request.call()) {
      case "pipeline":
        return pipeline(hot, fields.get("calls"));
      case "start":
        started = new FutureTask<>(() -> run(new Request((ObjectNode) fields.get("request"))));
        new Thread(started).start();
        return null;
      case "join":
        return started.get();
      case "own_get":
        return transport.send(new Command("GET", request.board(), List.of()));
      case "next":
        return values.hasNext() ? values.next() : null;
      case "close":
        subscription.close();
        return null;
      default:
        Object result =
            request.invokeOn(
                fields.has("shards")
                    ? hot.splitBoard(request.board(), fields.get("shards").asInt())
                    : hot.board(request.board()));
        if (result instanceof Subscription<?> opened) {
          subscription = opened;
          values = opened.iterator();
          return null;
        }
        if (fields.has("stepwise")) {
          values = ((Stream<?>) result).iterator();
          return null;
        }
        return result;
    }
  }

  private static Object pipeline(RedisHot hot, JsonNode calls) throws ReflectiveOperationException {
    var pipeline = hot.pipeline();
    List<Pending<?>> results = new ArrayList<>();
    for (JsonNode call : calls) {
      var request = new Request((ObjectNode) call);
      results.add((Pending<?>) request.invokeOn(pipeline.board(request.board())));
    }
    pipeline.execute();
    return results.stream().map(pending -> answer(pending::get, false));
  }

  private static Map<String, ?> answer(Callable<?> call, boolean isExplained) {
    try {
      return Collections.singletonMap("result", plain(call.call()));
    } catch (HotException refusal) {
      return isExplained
          ? Map.of("error", refusal.code(), "message", refusal.getMessage())
          : Map.of("error", refusal.code());
    } catch (UnsupportedOperationException refusal) {
      return Map.of("error", "UNSUPPORTED");
    } catch (Exception failure) {
      return Map.of(
          "failure",
          Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
              .toList()
              .toString());
    }
  }

  private static Object plain(Object value) {
    if (value instanceof Optional<?> optional) {
      return plain(optional.orElse(null));
    } else if (value instanceof List<?> list) {
      return plain(list.stream());
    } else if (value instanceof Stream<?> stream) {
      return stream.map(Driver::plain).toList();
    } else if (value instanceof Enum<?> constant) {
      return constant.name().toLowerCase(Locale.ROOT);
    } else if (value instanceof Duration duration) {
      return duration.toMillis();
    } else if (value instanceof BigDecimal delta) {
      return delta.toPlainString();
    } else if (value instanceof EventResult result) {
      return result.error() == null
          ? plain(result.outcome())
          : Map.of("error", result.error().code());
    }
    return value instanceof Record record ? fields(record) : value;
  }

  private static Map<String, Object> fields(Record record) {
    Map<String, Object> fields = new HashMap<>();
    for (RecordComponent field : record.getClass().getRecordComponents()) {
      try {
        String name = field.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        fields.put(name, plain(field.getAccessor().invoke(record)));
      } catch (ReflectiveOperationException failure) {
        throw new IllegalStateException(failure);
      }
    }
    return fields;
  }
}
