package io.redishot.jedis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Response;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.providers.ClusterConnectionProvider;
import redis.clients.jedis.util.Pool;

/** Sends commands through a Jedis client, with its key prefix if it has one. */
public final class JedisTransport implements Transport {
  private final UnifiedJedis jedis;

  private JedisTransport(UnifiedJedis jedis) {
    this.jedis = jedis;
  }

  /**
   * Uses a pooled client, such as a {@code RedisClient}, a {@code JedisPooled} or a {@code
   * JedisCluster}.
   */
  public static Transport of(UnifiedJedis jedis) {
    return new JedisTransport(jedis);
  }

  /** Uses a {@code JedisPool} or a {@code JedisSentinelPool}. */
  public static Transport of(Pool<Jedis> pool) {
    return of(pool::getResource);
  }

  /**
   * Takes a {@code Jedis} from the source for each command or pipeline, and closes it afterwards.
   */
  public static Transport of(Supplier<Jedis> source) {
    return new BorrowingTransport(source);
  }

  @Override
  public @Nullable Object send(Command command) {
    return jedis.executeCommand(encode(command));
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    List<? extends Response<?>> responses;
    try (Closeable pipeline = HiddenMembers.pipelined(jedis)) {
      responses = commands.stream().map(it -> HiddenMembers.queue(pipeline, encode(it))).toList();
    } catch (IOException failure) {
      throw new JedisConnectionException(failure);
    } catch (JedisConnectionException failure) {
      // A cluster pipeline would go on trying a failed node, since it never looks for another.
      refreshSlots();
      throw failure;
    }
    List<Supplier<@Nullable Object>> replies = new ArrayList<>();
    for (int i = 0; i < commands.size(); i++) {
      try {
        Object reply = replyTo(commands.get(i), responses.get(i));
        replies.add(() -> reply);
      } catch (JedisException failure) {
        replies.add(
            () -> {
              throw failure;
            });
      }
    }
    return replies;
  }

  private @Nullable Object replyTo(Command command, Response<?> response) {
    try {
      return response.get();
    } catch (JedisRedirectionException notRun) {
      // Jedis follows redirections only outside pipelines.
      return send(command);
    } catch (IllegalStateException unanswered) {
      // A cluster pipeline only logs a lost connection, and leaves its responses unset.
      refreshSlots();
      throw new JedisConnectionException("The connection was lost before the reply");
    }
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    var connection = (Connection) JedisLink.opening(() -> JedisLink.outside(poolFor(key)));
    return new JedisLink(connection, this::encode, patience);
  }

  private Pool<?> poolFor(String key) {
    CommandArguments anyCommand = encode(new Command("HOT.INFO", key, List.of()));
    try (Connection borrowed = HiddenMembers.provider(jedis).getConnection(anyCommand)) {
      return HiddenMembers.poolOf(borrowed);
    }
  }

  @Override
  public void refreshSlots() {
    if (HiddenMembers.provider(jedis) instanceof ClusterConnectionProvider cluster) {
      cluster.renewSlotCache();
    }
  }

  private CommandArguments encode(Command command) {
    return encode(command, name -> HiddenMembers.commandArguments(jedis, name));
  }

  static CommandArguments encode(
      Command command, Function<ProtocolCommand, CommandArguments> start) {
    byte[] name = command.name().getBytes(US_ASCII);
    CommandArguments arguments = start.apply(() -> name);
    if (command.key() != null) {
      arguments.key(command.key());
    }
    for (byte[] argument : command.arguments()) {
      arguments.add(argument);
    }
    return arguments;
  }
}
