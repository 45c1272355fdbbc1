package io.redishot.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.protocol.AsyncCommand;
import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands on a Lettuce connection. Keys are UTF-8, whatever its codec. Subscriptions open
 * their own connections from the client, so a {@code RedisClient} must have been given its URI.
 */
public final class LettuceTransport implements Transport {
  private final AbstractRedisClient client;
  private final StatefulConnection<String, String> connection;

  private LettuceTransport(
      AbstractRedisClient client, StatefulConnection<String, String> connection) {
    this.client = client;
    this.connection = connection;
  }

  /** Uses a connection of a {@code RedisClient} or a {@code RedisClusterClient}. */
  @SuppressWarnings("unchecked") // Each command carries its own codec.
  public static Transport of(AbstractRedisClient client, StatefulConnection<?, ?> connection) {
    return new LettuceTransport(client, (StatefulConnection<String, String>) connection);
  }

  @Override
  public @Nullable Object send(Command command) {
    var sent = new AsyncCommand<>(new LettuceCommand(command));
    connection.dispatch(sent);
    return await(sent, connection.getTimeout().toNanos());
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    var sent = commands.stream().map(LettuceCommand::new).map(AsyncCommand::new).toList();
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
      var server = ((RedisClient) client).connect();
      return new LettuceLink(server, server, patience);
    } catch (RedisException failure) {
      throw new IOException(failure);
    }
  }

  private static Link connectToPrimary(RedisClusterClient cluster, String key, Duration patience) {
    int slot = SlotHash.getSlot(key.getBytes(UTF_8));
    RedisClusterNode primary = cluster.getPartitions().getMasterBySlot(slot);
    if (primary == null) {
      throw new RedisConnectionException("No node serves slot " + slot);
    }
    var nodes = cluster.connect();
    try {
      return new LettuceLink(nodes.getConnection(primary.getNodeId()), nodes, patience);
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

  /** Waits without end if the timeout is 0. */
  static @Nullable Object await(AsyncCommand<?, ?, @Nullable Object> command, long nanoseconds) {
    return LettuceFutures.awaitOrCancel(command, nanoseconds, TimeUnit.NANOSECONDS);
  }
}
