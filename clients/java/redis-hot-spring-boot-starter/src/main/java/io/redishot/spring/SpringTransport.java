package io.redishot.spring;

import io.lettuce.core.AbstractRedisAsyncCommands;
import io.redishot.jedis.JedisTransport;
import io.redishot.lettuce.LettuceTransport;
import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.support.DataAccessUtils;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.UnifiedJedis;

/**
 * Sends commands on the connections of a Spring Data factory, and throws Spring's exceptions. It
 * goes to the library beneath, since {@code RedisConnection.execute} loses most of a nested reply.
 */
public final class SpringTransport implements Transport {
  private final RedisConnectionFactory factory;
  private final Beneath beneath;

  private interface Work<T extends @Nullable Object, E extends Exception> {
    T on(Transport transport) throws E;
  }

  /**
   * Lends the library's own transport. Each library is named in one class, as it may be missing.
   */
  private interface Beneath {
    <T extends @Nullable Object, E extends Exception> T run(Work<T, E> work) throws E;
  }

  private SpringTransport(RedisConnectionFactory factory, Beneath beneath) {
    this.factory = factory;
    this.beneath = beneath;
  }

  /** Uses a factory of Lettuce or Jedis connections. */
  public static Transport of(RedisConnectionFactory factory) {
    if (factory instanceof LettuceConnectionFactory lettuce) {
      return new SpringTransport(factory, new OnLettuce(lettuce));
    }
    if (factory instanceof JedisConnectionFactory) {
      return new SpringTransport(factory, new OnJedis(factory));
    }
    throw new IllegalArgumentException(factory.getClass() + " is for neither Lettuce nor Jedis");
  }

  @Override
  public @Nullable Object send(Command command) {
    try {
      return beneath.run(transport -> transport.send(command));
    } catch (RuntimeException failure) {
      throw translate(failure);
    }
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    try {
      return beneath.run(transport -> transport.sendAll(commands)).stream()
          .map(this::translating)
          .toList();
    } catch (RuntimeException failure) {
      throw translate(failure);
    }
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    Link link = reaching(transport -> transport.connect(key, patience));
    return new Link() {
      @Override
      public @Nullable Object send(Command command) throws IOException {
        try {
          return link.send(command);
        } catch (RuntimeException failure) {
          throw translate(failure);
        }
      }

      @Override
      public void close() {
        link.close();
      }
    };
  }

  @Override
  public void refreshSlots() throws IOException {
    reaching(
        transport -> {
          transport.refreshSlots();
          return transport;
        });
  }

  private <T> T reaching(Work<T, IOException> work) throws IOException {
    try {
      return beneath.run(work);
    } catch (DataAccessResourceFailureException failure) {
      throw new IOException(failure);
    }
  }

  private Supplier<@Nullable Object> translating(Supplier<@Nullable Object> reply) {
    return () -> {
      try {
        return reply.get();
      } catch (RuntimeException failure) {
        throw translate(failure);
      }
    };
  }

  private RuntimeException translate(RuntimeException failure) {
    return DataAccessUtils.translateIfNecessary(failure, factory);
  }

  private record OnLettuce(LettuceConnectionFactory factory) implements Beneath {
    @Override
    public <T extends @Nullable Object, E extends Exception> T run(Work<T, E> work) throws E {
      try (RedisConnection borrowed = factory.getConnection()) {
        var client = factory.getRequiredNativeClient();
        var connection =
            ((AbstractRedisAsyncCommands<?, ?>) borrowed.getNativeConnection()).getConnection();
        return work.on(
            factory.getShareNativeConnection()
                ? LettuceTransport.of(client, connection)
                : LettuceTransport.ofUnshared(client, connection));
      }
    }
  }

  /** A factory lends either one client to everyone, or a {@code Jedis} to each caller. */
  private static final class OnJedis implements Beneath {
    private final RedisConnectionFactory factory;
    private volatile boolean lendsEachItsOwn;

    OnJedis(RedisConnectionFactory factory) {
      this.factory = factory;
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T run(Work<T, E> work) throws E {
      if (!lendsEachItsOwn) {
        try (RedisConnection borrowed = factory.getConnection()) {
          if (borrowed.getNativeConnection() instanceof UnifiedJedis jedis) {
            return work.on(JedisTransport.of(jedis));
          }
        }
        lendsEachItsOwn = true;
      }
      // Closing the Jedis gives it back, which is all that closing Spring's wrapper would do.
      return work.on(
          JedisTransport.of(() -> (Jedis) factory.getConnection().getNativeConnection()));
    }
  }
}
