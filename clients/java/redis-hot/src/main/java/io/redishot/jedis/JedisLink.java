package io.redishot.jedis;

import io.redishot.transport.Command;
import io.redishot.transport.Link;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.Pool;

/** A Jedis connection that belongs to no pool. */
final class JedisLink implements Link {
  private final Connection connection;
  private final Function<Command, CommandArguments> encoder;

  JedisLink(Connection connection, Function<Command, CommandArguments> encoder, Duration patience) {
    this.connection = connection;
    this.encoder = encoder;
    connection.setSoTimeout((int) Math.min(patience.toMillis(), Integer.MAX_VALUE));
  }

  /** Connects as the pool does, but outside it, so that subscriptions can't exhaust it. */
  static Object outside(Pool<?> pool) throws Exception {
    return pool.getFactory().makeObject().getObject();
  }

  static <T> T opening(Callable<T> open) throws IOException {
    try {
      return open.call();
    } catch (JedisDataException errorReply) {
      throw errorReply;
    } catch (Exception failure) {
      throw new IOException(failure);
    }
  }

  @Override
  public @Nullable Object send(Command command) throws IOException {
    try {
      synchronized (this) {
        // sendCommand would open a closed connection again.
        if (!connection.isConnected()) {
          throw new IOException("The connection is closed");
        }
        connection.sendCommand(encoder.apply(command));
      }
      return connection.getOne();
    } catch (JedisConnectionException failure) {
      throw new IOException(failure);
    }
  }

  @Override
  public synchronized void close() {
    try {
      connection.disconnect();
    } catch (JedisConnectionException ignored) {
      // It could not flush a broken socket, and has closed it all the same.
    }
  }
}
