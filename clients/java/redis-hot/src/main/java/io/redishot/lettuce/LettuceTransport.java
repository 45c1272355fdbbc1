package io.redishot.lettuce;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.RedisCommand;
import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands on a Lettuce connection, whose codec encodes the boards' keys. Subscriptions open
 * their own connections from the client, so a {@code RedisClient} must have been given its URI.
 */
public final class LettuceTransport<K, V> implements Transport {
  private final AbstractRedisClient client;
  private final StatefulConnection<K, V> connection;
  private final RedisCodec<K, V> codec;
  private final Function<String, K> toKey;

  private LettuceTransport(
      AbstractRedisClient client, StatefulConnection<K, V> connection, Function<String, K> toKey) {
    this.client = client;
    this.connection = connection;
    this.codec = connection.getCodec();
    this.toKey = toKey;
  }

  /** Uses a connection of a {@code RedisClient} or a {@code RedisClusterClient}. */
  public static Transport of(AbstractRedisClient client, StatefulConnection<String, ?> connection) {
    return of(client, connection, Function.identity());
  }

  /** Uses a connection whose keys are not strings. */
  public static <K> Transport of(
      AbstractRedisClient client, StatefulConnection<K, ?> connection, Function<String, K> toKey) {
    return new LettuceTransport<>(client, connection, toKey);
  }

  @Override
  public @Nullable Object send(Command command) {
    var sent = new AsyncCommand<>(encode(command));
    connection.dispatch(sent);
    return await(sent, connection.getTimeout().toNanos());
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    var sent = commands.stream().map(command -> new AsyncCommand<>(encode(command))).toList();
    // Dispatched one by one, they could overtake each other while a cluster node is connecting.
    connection.dispatch(sent);
    long timeout = connection.getTimeout().toNanos();
    long deadline = System.nanoTime() + timeout;
    List<Supplier<@Nullable Object>> replies = new ArrayList<>();
    for (var command : sent) {
      try {
        Object reply = await(command, timeout == 0 ? 0 : Math.max(1, deadline - System.nanoTime()));
        replies.add(() -> reply);
      } catch (RedisException failure) {
        replies.add(
            () -> {
              throw failure;
            });
      }
    }
    return replies;
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    try {
      if (client instanceof RedisClusterClient cluster) {
        return connectToPrimary(cluster, key, patience);
      }
      StatefulRedisConnection<K, V> server = ((RedisClient) client).connect(codec);
      return new LettuceLink<>(server, server, this::encode, patience);
    } catch (RedisException failure) {
      throw new IOException(failure);
    }
  }

  private Link connectToPrimary(RedisClusterClient cluster, String key, Duration patience) {
    int slot = SlotHash.getSlot(codec.encodeKey(toKey.apply(key)));
    RedisClusterNode primary = cluster.getPartitions().getMasterBySlot(slot);
    if (primary == null) {
      throw new RedisConnectionException("No node serves slot " + slot);
    }
    StatefulRedisClusterConnection<K, V> nodes = cluster.connect(codec);
    try {
      return new LettuceLink<>(
          nodes.getConnection(primary.getNodeId()), nodes, this::encode, patience);
    } catch (RuntimeException failure) {
      nodes.closeAsync();
      throw failure;
    }
  }

  @Override
  public void refreshSlots() throws IOException {
    if (client instanceof RedisClusterClient cluster) {
      try {
        cluster.refreshPartitions();
      } catch (RedisException failure) {
        throw new IOException(failure);
      }
    }
  }

  private RedisCommand<K, V, @Nullable Object> encode(Command command) {
    CommandArgs<K, V> arguments = new CommandArgs<>(codec);
    if (command.key() != null) {
      arguments.addKey(toKey.apply(command.key()));
    }
    for (byte[] argument : command.arguments()) {
      arguments.add(argument);
    }
    return new LettuceCommand<>(command.name(), arguments, codec);
  }

  /** Waits without end if the timeout is 0. */
  static @Nullable Object await(AsyncCommand<?, ?, @Nullable Object> command, long nanoseconds) {
    return LettuceFutures.awaitOrCancel(command, nanoseconds, TimeUnit.NANOSECONDS);
  }
}
