package io.redishot.spring;

import io.lettuce.core.RedisURI;
import java.net.URI;
import java.net.URISyntaxException;
import org.springframework.beans.factory.DisposableBean;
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
  static OwnServer at(String url) {
    boolean hasLettuce =
        ClassUtils.isPresent("io.lettuce.core.RedisClient", OwnServer.class.getClassLoader());
    try {
      var uri = new URI(url);
      return new OwnServer(hasLettuce ? OnLettuce.factory(uri) : OnJedis.factory(uri));
    } catch (URISyntaxException | IllegalArgumentException ignored) {
      // The cause is left out, because it would quote the password.
      throw new IllegalArgumentException(
          "redis-hot.url must be like redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS, with special characters percent-encoded");
    }
  }

  @Override
  public void destroy() throws Exception {
    ((DisposableBean) factory).destroy();
  }

  // Each library is named in a class of its own, since the other may be missing.

  private static final class OnLettuce {
    static RedisConnectionFactory factory(URI url) {
      RedisURI uri = RedisURI.create(url);
      var settings = LettuceClientConfiguration.builder().apply(uri).build();
      var factory =
          new LettuceConnectionFactory(
              LettuceConnectionFactory.createRedisConfiguration(uri), settings);
      factory.afterPropertiesSet();
      return factory;
    }
  }

  private static final class OnJedis {
    static RedisConnectionFactory factory(URI url) {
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
