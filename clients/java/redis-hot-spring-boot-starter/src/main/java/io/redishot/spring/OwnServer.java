package io.redishot.spring;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;
import redis.clients.jedis.util.JedisURIHelper;

/**
 * The connections to {@code redis-hot.url}. Their factory is no bean, since Spring Boot would then
 * use it in place of the one that {@code spring.data.redis} describes.
 */
record OwnServer(RedisConnectionFactory factory) implements DisposableBean {
  private static final Pattern TIMEOUT = Pattern.compile("(?:^|[&;])timeout=([^&;]*)");

  /** Those of {@code spring.data.redis}. Where one is not set, the library's default holds. */
  record Timeouts(Optional<Duration> command, Optional<Duration> connect) {
    /** By name, since Spring Boot 3 and 4 bind these settings to different classes. */
    static Timeouts of(Environment environment) {
      var binder = Binder.get(environment);
      return new Timeouts(read(binder, "timeout"), read(binder, "connect-timeout"));
    }

    private static Optional<Duration> read(Binder binder, String name) {
      return Optional.ofNullable(
          binder.bind("spring.data.redis." + name, Duration.class).orElse(null));
    }
  }

  static OwnServer at(String url, Timeouts timeouts) {
    boolean hasLettuce =
        ClassUtils.isPresent("io.lettuce.core.RedisClient", OwnServer.class.getClassLoader());
    try {
      var uri = new URI(url);
      return new OwnServer(
          hasLettuce ? OnLettuce.factory(uri, timeouts) : OnJedis.factory(uri, timeouts));
    } catch (URISyntaxException | IllegalArgumentException ignored) {
      // The cause is left out, because it would quote the password.
      throw new IllegalArgumentException(
          "redis-hot.url must be like redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][?timeout=5s], or rediss:// for TLS, with special characters percent-encoded");
    }
  }

  @Override
  public void destroy() throws Exception {
    ((DisposableBean) factory).destroy();
  }

  /** Jedis reads no timeout from a URL, and Lettuce does not tell one minute from none. */
  private static Optional<Duration> commandTimeout(URI url, Timeouts timeouts) {
    var given = TIMEOUT.matcher(String.valueOf(url.getQuery()).toLowerCase(Locale.ROOT));
    return given.find()
        ? Optional.of(DurationStyle.SIMPLE.parse(given.group(1)))
        : timeouts.command();
  }

  // Each library is named in a class of its own, since the other may be missing.

  private static final class OnLettuce {
    static RedisConnectionFactory factory(URI url, Timeouts timeouts) {
      RedisURI uri = RedisURI.create(url);
      var settings = LettuceClientConfiguration.builder().apply(uri);
      commandTimeout(url, timeouts).ifPresent(settings::commandTimeout);
      var socket = SocketOptions.builder();
      timeouts.connect().ifPresent(socket::connectTimeout);
      settings.clientOptions(
          ClientOptions.builder()
              .socketOptions(socket.build())
              .timeoutOptions(TimeoutOptions.enabled())
              .build());
      var factory =
          new LettuceConnectionFactory(
              LettuceConnectionFactory.createRedisConfiguration(uri), settings.build());
      factory.afterPropertiesSet();
      return factory;
    }
  }

  private static final class OnJedis {
    static RedisConnectionFactory factory(URI url, Timeouts timeouts) {
      boolean usesTls = JedisURIHelper.isRedisSSLScheme(url);
      if (url.getHost() == null || !usesTls && !JedisURIHelper.isRedisScheme(url)) {
        throw new IllegalArgumentException();
      }
      var server = new RedisStandaloneConfiguration(url.getHost());
      if (url.getPort() >= 0) {
        server.setPort(url.getPort());
      }
      server.setUsername(JedisURIHelper.getUser(url));
      server.setPassword(JedisURIHelper.getPassword(url));
      server.setDatabase(JedisURIHelper.getDBIndex(url));
      var settings = JedisClientConfiguration.builder();
      commandTimeout(url, timeouts).ifPresent(settings::readTimeout);
      timeouts.connect().ifPresent(settings::connectTimeout);
      settings.usePooling();
      if (usesTls) {
        settings.useSsl();
      }
      var factory = new JedisConnectionFactory(server, settings.build());
      factory.afterPropertiesSet();
      return factory;
    }
  }
}
