package io.redishot.tests;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.redishot.Board;
import io.redishot.Options;
import io.redishot.RedisHot;
import io.redishot.jedis.JedisTransport;
import io.redishot.lettuce.LettuceTransport;
import io.redishot.spring.SpringTransport;
import io.redishot.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.UnifiedJedis;

/** Times each typed call against the library's raw one. scripts/bench-clients runs it. */
final class Bench {
  private static final Duration WARM_UP = Duration.ofSeconds(4);
  private static final Duration MEASURED = Duration.ofSeconds(3);
  private static final int CALLS_A_ROUND = 20;

  /** The library's own way to send a command, and to get its whole reply. */
  private interface Raw {
    Object send(String name, String... arguments);
  }

  /** Both on the same connection. */
  private record Pair(Raw raw, Transport typed) {}

  private record Keyword(String word) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return word.getBytes(US_ASCII);
    }

    @Override
    public String toString() {
      return word;
    }
  }

  private Bench() {}

  public static void main(String[] arguments) {
    Pair pair = pair(arguments[0], new Libraries(Integer.parseInt(arguments[1])));
    Raw raw = pair.raw();
    Board board = new RedisHot(pair.typed()).board("bench");
    var random = ThreadLocalRandom.current();
    Supplier<String> item = () -> "item:" + random.nextInt(1000);
    Supplier<String> actor = () -> "user:" + random.nextInt(1_000_000);
    compare(
        "view",
        () ->
            raw.send(
                "HOT.VIEW",
                "bench",
                item.get(),
                actor.get(),
                "RETRY",
                Long.toHexString(random.nextLong() >>> 16)),
        () -> board.view(item.get(), actor.get()));
    compare("top", () -> raw.send("HOT.TOP", "bench", "10"), () -> board.top(10));
    compare(
        "top_with_details",
        () -> raw.send("HOT.TOP", "bench", "10", "DETAILS", "FOR", "user:1"),
        () -> board.topWithDetails(10, Options.viewer("user:1")));
    System.exit(0);
  }

  private static Pair pair(String library, Libraries libraries) {
    switch (library) {
      case "lettuce" -> {
        var client = libraries.lettuceClient();
        var connection = client.connect();
        var codec = StringCodec.UTF8;
        Raw raw =
            (name, words) ->
                connection
                    .sync()
                    .dispatch(
                        new Keyword(name),
                        output(name, codec),
                        new CommandArgs<>(codec).addValues(words));
        return new Pair(raw, LettuceTransport.of(client, connection));
      }
      case "jedis" -> {
        UnifiedJedis jedis = libraries.jedis();
        Raw raw =
            (name, words) ->
                jedis.executeCommand(
                    new CommandArguments(() -> name.getBytes(US_ASCII))
                        .addObjects((Object[]) words));
        return new Pair(raw, JedisTransport.of(jedis));
      }
      case "spring-lettuce" -> {
        var factory = libraries.springLettuce();
        Raw raw =
            (name, words) -> {
              try (var connection = (LettuceConnection) factory.getConnection()) {
                return connection.execute(
                    name, output(name, ByteArrayCodec.INSTANCE), bytes(words));
              }
            };
        return new Pair(raw, SpringTransport.of(factory));
      }
      case "spring-jedis" -> {
        var factory = libraries.springJedis();
        Raw raw =
            (name, words) -> {
              try (var connection = factory.getConnection()) {
                return connection.execute(name, bytes(words));
              }
            };
        return new Pair(raw, SpringTransport.of(factory));
      }
      default -> throw new IllegalArgumentException(library);
    }
  }

  private static <T> CommandOutput<T, T, ?> output(String name, RedisCodec<T, T> codec) {
    return name.equals("HOT.VIEW") ? new IntegerOutput<>(codec) : new NestedMultiOutput<>(codec);
  }

  private static byte[][] bytes(String[] words) {
    byte[][] bytes = new byte[words.length][];
    Arrays.setAll(bytes, index -> words[index].getBytes(UTF_8));
    return bytes;
  }

  private static void compare(String name, Runnable raw, Runnable typed) {
    rounds(WARM_UP, raw, typed);
    List<double[]> rounds = rounds(MEASURED, raw, typed);
    double microseconds = median(rounds.stream().map(round -> round[0]));
    double ratio = median(rounds.stream().map(round -> round[1] / round[0]));
    System.out.printf(Locale.ROOT, "%s %.1f %.3f%n", name, microseconds, ratio);
  }

  private static List<double[]> rounds(Duration length, Runnable raw, Runnable typed) {
    List<double[]> rounds = new ArrayList<>();
    long start = System.nanoTime();
    while (System.nanoTime() - start < length.toNanos()) {
      rounds.add(new double[] {microsecondsACall(raw), microsecondsACall(typed)});
    }
    return rounds;
  }

  private static double microsecondsACall(Runnable call) {
    long start = System.nanoTime();
    for (int made = 0; made < CALLS_A_ROUND; made++) {
      call.run();
    }
    return (System.nanoTime() - start) / 1000.0 / CALLS_A_ROUND;
  }

  private static double median(Stream<Double> values) {
    List<Double> sorted = values.sorted().toList();
    return sorted.get(sorted.size() / 2);
  }
}
