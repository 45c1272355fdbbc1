package io.redishot.jedis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Response;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.providers.ClusterConnectionProvider;
import redis.clients.jedis.providers.ConnectionProvider;
import redis.clients.jedis.util.JedisClusterCRC16;
import redis.clients.jedis.util.Pool;

/** Sends commands through a Jedis client, with its key prefix if it has one. */
public final class JedisTransport implements Transport {
  private final UnifiedJedis jedis;

  private JedisTransport(UnifiedJedis jedis) {
    this.jedis = jedis;
  }

  /** Uses a pooled client, such as a {@code RedisClient} or a {@code JedisCluster}. */
  public static Transport of(UnifiedJedis jedis) {
    return new JedisTransport(jedis);
  }

  /** Uses a {@code JedisPool} or a {@code JedisSentinelPool}. */
  public static Transport of(Pool<Jedis> pool) {
    return new JedisPoolTransport(pool);
  }

  @Override
  public @Nullable Object send(Command command) {
    return jedis.executeCommand(encode(command));
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    List<Response<Object>> responses;
    try (AbstractPipeline pipeline = jedis.pipelined()) {
      responses = commands.stream().map(command -> pipeline.sendCommand(encode(command))).toList();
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

  private @Nullable Object replyTo(Command command, Response<Object> response) {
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
    return new JedisLink((Connection) JedisLink.outside(poolFor(key)), this::encode, patience);
  }

  private Pool<?> poolFor(String key) throws IOException {
    ConnectionProvider provider = ProtectedMembers.provider(jedis);
    if (provider instanceof ClusterConnectionProvider cluster) {
      byte[] prefixed = encode(new Command("HOT.INFO", key, List.of())).get(1).getRaw();
      int slot = JedisClusterCRC16.getSlot(prefixed);
      HostAndPort primary = cluster.getNode(slot);
      Pool<?> pool = primary == null ? null : cluster.getNodes().get(primary.toString());
      if (pool == null) {
        throw new IOException("No node serves slot " + slot);
      }
      return pool;
    }
    return (Pool<?>) provider.getPrimaryNodesConnectionMap().values().iterator().next();
  }

  @Override
  public void refreshSlots() {
    if (ProtectedMembers.provider(jedis) instanceof ClusterConnectionProvider cluster) {
      cluster.renewSlotCache();
    }
  }

  private CommandArguments encode(Command command) {
    return encode(command, name -> ProtectedMembers.commandArguments(jedis, name));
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
