package io.redishot.tests;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.protocol.ProtocolVersion;
import io.redishot.jedis.JedisTransport;
import io.redishot.lettuce.LettuceTransport;
import io.redishot.spring.SpringTransport;
import io.redishot.transport.Transport;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.UnifiedJedis;

/** Sets each library up as its user would. */
record Libraries(int port, int protocol, boolean isCluster, Duration timeout) {
  static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();

  Libraries(int port) {
    this(port, 3, false, Duration.ofMinutes(1));
  }

  Transport transport(String library) {
    return switch (library) {
      case "lettuce" -> lettuce();
      case "jedis" -> JedisTransport.of(jedis());
      case "jedis-classic" -> classicJedis();
      case "spring-lettuce" -> SpringTransport.of(springLettuce());
      case "spring-jedis" -> SpringTransport.of(springJedis());
      default -> throw new IllegalArgumentException(library);
    };
  }

  RedisClient lettuceClient() {
    RedisClient client = RedisClient.create(uri());
    client.setOptions(lettuceOptions());
    return client;
  }

  UnifiedJedis jedis() {
    var address = new HostAndPort(HOST, port);
    return isCluster
        ? redis.clients.jedis.RedisClusterClient.builder()
            .nodes(Set.of(address))
            .clientConfig(jedisConfig())
            .build()
        : redis.clients.jedis.RedisClient.builder()
            .hostAndPort(address)
            .clientConfig(jedisConfig())
            .build();
  }

  LettuceConnectionFactory springLettuce() {
    var settings =
        LettuceClientConfiguration.builder()
            .commandTimeout(timeout)
            .clientOptions(lettuceOptions())
            .build();
    var factory = new LettuceConnectionFactory(isCluster ? nodes() : server(), settings);
    factory.afterPropertiesSet();
    return factory;
  }

  JedisConnectionFactory springJedis() {
    var settings =
        JedisClientConfiguration.builder()
            .readTimeout(timeout)
            .customizeClientConfig(config -> config.protocol(jedisProtocol()))
            .build();
    var factory =
        isCluster
            ? new JedisConnectionFactory(nodes(), settings)
            : new JedisConnectionFactory(server(), settings);
    factory.afterPropertiesSet();
    return factory;
  }

  private Transport lettuce() {
    if (isCluster) {
      RedisClusterClient client = RedisClusterClient.create(uri());
      client.setOptions((ClusterClientOptions) lettuceOptions());
      return LettuceTransport.of(client, client.connect());
    }
    RedisClient client = lettuceClient();
    return LettuceTransport.of(client, client.connect());
  }

  @SuppressWarnings("deprecation")
  private Transport classicJedis() {
    var address = new HostAndPort(HOST, port);
    return isCluster
        ? JedisTransport.of(new JedisCluster(Set.of(address), jedisConfig()))
        : JedisTransport.of(new JedisPool(address, jedisConfig()));
  }

  private RedisURI uri() {
    return RedisURI.Builder.redis(HOST, port).withTimeout(timeout).build();
  }

  private ClientOptions lettuceOptions() {
    ClientOptions.Builder options =
        isCluster ? ClusterClientOptions.builder() : ClientOptions.builder();
    return options
        .protocolVersion(ProtocolVersion.valueOf("RESP" + protocol))
        .timeoutOptions(TimeoutOptions.enabled())
        .build();
  }

  private JedisClientConfig jedisConfig() {
    return DefaultJedisClientConfig.builder()
        .protocol(jedisProtocol())
        .socketTimeoutMillis((int) timeout.toMillis())
        .build();
  }

  private RedisProtocol jedisProtocol() {
    return RedisProtocol.valueOf("RESP" + protocol);
  }

  private RedisStandaloneConfiguration server() {
    return new RedisStandaloneConfiguration(HOST, port);
  }

  private RedisClusterConfiguration nodes() {
    return new RedisClusterConfiguration(List.of(HOST + ":" + port));
  }
}
