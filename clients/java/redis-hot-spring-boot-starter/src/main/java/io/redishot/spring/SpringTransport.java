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
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.support.DataAccessUtils;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redis.clients.jedis.UnifiedJedis;

/**
 * Sends commands on the connections of a Spring Data factory, and throws Spring's exceptions. It
 * goes to the library beneath, since {@code RedisConnection.execute} loses most of a nested reply.
 */
public final class SpringTransport implements Transport {
  private final RedisConnectionFactory factory;
  private final Function<Object, Transport> beneath;

  private SpringTransport(RedisConnectionFactory factory, Function<Object, Transport> beneath) {
    this.factory = factory;
    this.beneath = beneath;
  }

  /** Uses a factory of Lettuce or Jedis connections. */
  public static Transport of(RedisConnectionFactory factory) {
    if (factory instanceof LettuceConnectionFactory lettuce) {
      return new SpringTransport(factory, connection -> OnLettuce.of(lettuce, connection));
    }
    if (factory instanceof JedisConnectionFactory) {
      return new SpringTransport(factory, OnJedis::of);
    }
    throw new IllegalArgumentException(factory.getClass() + " is for neither Lettuce nor Jedis");
  }

  @Override
  public @Nullable Object send(Command command) {
    try (RedisConnection connection = factory.getConnection()) {
      return on(connection).send(command);
    } catch (RuntimeException failure) {
      throw translate(failure);
    }
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    try (RedisConnection connection = factory.getConnection()) {
      return on(connection).sendAll(commands).stream().map(this::translating).toList();
    } catch (RuntimeException failure) {
      throw translate(failure);
    }
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    Link link;
    try (RedisConnection connection = factory.getConnection()) {
      link = on(connection).connect(key, patience);
    } catch (DataAccessResourceFailureException failure) {
      throw new IOException(failure);
    }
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
    try (RedisConnection connection = factory.getConnection()) {
      on(connection).refreshSlots();
    } catch (DataAccessResourceFailureException failure) {
      throw new IOException(failure);
    }
  }

  private Transport on(RedisConnection connection) {
    return beneath.apply(connection.getNativeConnection());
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

  // Each library is named in a class of its own, since the other may be missing.

  private static final class OnLettuce {
    static Transport of(LettuceConnectionFactory factory, Object commands) {
      var connection = ((AbstractRedisAsyncCommands<?, ?>) commands).getConnection();
      return LettuceTransport.of(factory.getRequiredNativeClient(), connection);
    }
  }

  private static final class OnJedis {
    static Transport of(Object client) {
      if (client instanceof UnifiedJedis jedis) {
        return JedisTransport.of(jedis);
      }
      throw new IllegalStateException(
          "A JedisConnectionFactory must use UnifiedJedis, as it does from Spring Boot 4.1");
    }
  }
}
