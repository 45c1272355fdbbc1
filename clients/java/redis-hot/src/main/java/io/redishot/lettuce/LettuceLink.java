package io.redishot.lettuce;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.protocol.AsyncCommand;
import io.redishot.transport.Command;
import io.redishot.transport.Link;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Overrides, for one connection, the reconnecting and timeouts that are set on the whole client.
 */
final class LettuceLink implements Link {
  private final StatefulConnection<String, String> connection;
  private final StatefulConnection<String, String> owner;
  private final Duration patience;
  private final AtomicBoolean closed = new AtomicBoolean();

  /**
   * The owner is the cluster connection that a node's belongs to, or else the connection itself.
   */
  LettuceLink(
      StatefulConnection<String, String> connection,
      StatefulConnection<String, String> owner,
      Duration patience) {
    this.connection = connection;
    this.owner = owner;
    this.patience = patience;
    connection.addListener(
        new RedisConnectionStateListener() {
          @Override
          public void onRedisDisconnected(RedisChannelHandler<?, ?> handler) {
            close();
          }
        });
  }

  @Override
  public @Nullable Object send(Command command) throws IOException {
    var sent =
        new AsyncCommand<String, String, @Nullable Object>(new LettuceCommand(command)) {
          @Override
          public boolean completeExceptionally(Throwable failure) {
            return !(failure instanceof RedisCommandTimeoutException)
                && super.completeExceptionally(failure);
          }
        };
    try {
      connection.dispatch(sent);
      return LettuceTransport.await(sent, patience.toNanos());
    } catch (RedisCommandExecutionException errorReply) {
      throw errorReply;
    } catch (RedisException | CancellationException failure) {
      throw new IOException(failure);
    }
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      owner.closeAsync();
    }
  }
}
