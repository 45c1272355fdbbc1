package io.redishot.lettuce;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import io.lettuce.core.protocol.AsyncCommand;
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
 * Sends commands on a Lettuce connection. Keys are UTF-8, whatever its codec. Subscriptions and
 * reads of lists use further connections from the client, so a {@code RedisClient} must have been
 * given its URI, unless the connection is a {@code MasterReplica}'s.
 */
public final class LettuceTransport implements Transport {
  private final Twins twins;
  private final boolean isShared;

  @SuppressWarnings("unchecked") // Each command carries its own codec.
  private LettuceTransport(
      AbstractRedisClient client, StatefulConnection<?, ?> connection, boolean isShared) {
    this.twins = new Twins(client, (StatefulConnection<String, String>) connection);
    this.isShared = isShared;
  }

  /** Uses a connection of a {@code RedisClient} or a {@code RedisClusterClient}. */
  public static Transport of(AbstractRedisClient client, StatefulConnection<?, ?> connection) {
    return new LettuceTransport(client, connection, true);
  }

  /** Uses a connection that only one thread has, so that lists may be read on it too. */
  public static Transport ofUnshared(
      AbstractRedisClient client, StatefulConnection<?, ?> connection) {
    return new LettuceTransport(client, connection, false);
  }

  @Override
  public @Nullable Object send(Command command) {
    return on(command.mayWait(), connection -> sendOn(connection, command, timeout()));
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    return on(
        commands.stream().anyMatch(Command::mayWait),
        connection -> sendAllOn(connection, commands));
  }

  private <T extends @Nullable Object> T on(
      boolean mayWait, Function<StatefulConnection<String, String>, T> send) {
    return mayWait && isShared ? Lanes.beside(twins, send) : send.apply(twins.model());
  }

  private Duration timeout() {
    return twins.model().getTimeout();
  }

  static @Nullable Object sendOn(
      StatefulConnection<String, String> connection, Command command, Duration timeout) {
    var encoded = new LettuceCommand(command);
    var sent = new AsyncCommand<>(encoded);
    encoded.setRouter(routerFor(connection));
    connection.dispatch(sent);
    encoded.setRouter(null);
    return await(sent, timeout.toNanos());
  }

  /** Null for a connection that has no replicas to choose from. */
  private static @Nullable Thread routerFor(StatefulConnection<?, ?> connection) {
    boolean mayChoose =
        connection instanceof StatefulRedisMasterReplicaConnection
            || connection instanceof StatefulRedisClusterConnection<?, ?> cluster
                && cluster.getReadFrom() != null;
    return mayChoose ? Thread.currentThread() : null;
  }

  private List<Supplier<@Nullable Object>> sendAllOn(
      StatefulConnection<String, String> connection, List<Command> commands) {
    var encoded = commands.stream().map(LettuceCommand::new).toList();
    var sent = encoded.stream().map(AsyncCommand::new).toList();
    encoded.forEach(it -> it.setRouter(routerFor(connection)));
    // Dispatched one by one, they could overtake each other while a cluster node is connecting.
    connection.dispatch(sent);
    encoded.forEach(it -> it.setRouter(null));
    long timeout = timeout().toNanos();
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
      return twins.toPrimary(key, patience);
    } catch (RedisException failure) {
      throw new IOException(failure);
    }
  }

  @Override
  public void refreshSlots() throws IOException {
    if (twins.client() instanceof RedisClusterClient cluster) {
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
