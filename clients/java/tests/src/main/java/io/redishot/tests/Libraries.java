package io.redishot.tests;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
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
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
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
import redis.clients.jedis.JedisSentinelPool;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.UnifiedJedis;

/** Sets each library up as its user would. tests/clients/drivers.py explains the topologies. */
record Libraries(int port, int protocol, String topology, Duration timeout) {
  static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();
  private static final String PRIMARY = "mymaster";

  Libraries(int port) {
    this(port, 3, "single", Duration.ofMinutes(1));
  }

  Transport transport(String library) {
    return switch (library) {
      case "lettuce" -> lettuce();
      case "jedis" -> JedisTransport.of(jedis());
      case "jedis-classic" -> classicJedis();
      case "spring-lettuce" -> SpringTransport.of(springLettuce());
      case "spring-jedis" -> SpringTransport.of(springJedis());
      case "spring-jedis-classic" ->
          SpringTransport.of(springJedis(JedisClientConfiguration.builder()));
      default -> throw new IllegalArgumentException(library);
    };
  }

  RedisClient lettuceClient() {
    RedisClient client = RedisClient.create(uri());
    client.setOptions(lettuceOptions());
    return client;
  }

  UnifiedJedis jedis() {
    return NewerJedis.client(this);
  }

  LettuceConnectionFactory springLettuce() {
    var settings =
        LettuceClientConfiguration.builder()
            .commandTimeout(timeout)
            .clientOptions(lettuceOptions());
    if (readsFromReplicas()) {
      settings.readFrom(ReadFrom.REPLICA_PREFERRED);
    }
    var factory =
        new LettuceConnectionFactory(
            isCluster() ? nodes() : isSentinel() ? sentinels() : server(), settings.build());
    factory.afterPropertiesSet();
    return factory;
  }

  JedisConnectionFactory springJedis() {
    return springJedis(
        JedisClientConfiguration.builder()
            .customizeClientConfig(config -> config.protocol(jedisProtocol())));
  }

  private JedisConnectionFactory springJedis(
      JedisClientConfiguration.JedisClientConfigurationBuilder builder) {
    var settings = builder.readTimeout(timeout).usePooling().build();
    var factory =
        isCluster()
            ? new JedisConnectionFactory(nodes(), settings)
            : isSentinel()
                ? new JedisConnectionFactory(sentinels(), settings)
                : new JedisConnectionFactory(server(), settings);
    factory.afterPropertiesSet();
    return factory;
  }

  private Transport lettuce() {
    if (isCluster()) {
      RedisClusterClient client = RedisClusterClient.create(uri());
      client.setOptions((ClusterClientOptions) lettuceOptions());
      var connection = client.connect();
      if (readsFromReplicas()) {
        connection.setReadFrom(ReadFrom.REPLICA_PREFERRED);
      }
      return LettuceTransport.of(client, connection);
    }
    if (readsFromReplicas()) {
      RedisClient client = RedisClient.create();
      var connection = MasterReplica.connect(client, StringCodec.UTF8, uri());
      connection.setReadFrom(ReadFrom.REPLICA_PREFERRED);
      return LettuceTransport.of(client, connection);
    }
    RedisClient client = lettuceClient();
    return LettuceTransport.of(client, client.connect());
  }

  @SuppressWarnings("deprecation")
  private Transport classicJedis() {
    if (isSentinel()) {
      var plain = DefaultJedisClientConfig.builder().build();
      return JedisTransport.of(
          new JedisSentinelPool(PRIMARY, Set.of(address()), jedisConfig(), plain));
    }
    return isCluster()
        ? JedisTransport.of(new JedisCluster(Set.of(address()), jedisConfig()))
        : JedisTransport.of(new JedisPool(address(), jedisConfig()));
  }

  private boolean isCluster() {
    return topology.startsWith("cluster");
  }

  private boolean isSentinel() {
    return topology.startsWith("sentinel");
  }

  private boolean readsFromReplicas() {
    return topology.endsWith("-replicas");
  }

  private HostAndPort address() {
    return new HostAndPort(HOST, port);
  }

  private RedisURI uri() {
    var uri =
        isSentinel()
            ? RedisURI.Builder.sentinel(HOST, port, PRIMARY)
            : RedisURI.Builder.redis(HOST, port);
    return uri.withTimeout(timeout).build();
  }

  private ClientOptions lettuceOptions() {
    ClientOptions.Builder options =
        isCluster() ? ClusterClientOptions.builder() : ClientOptions.builder();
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

  private RedisSentinelConfiguration sentinels() {
    return new RedisSentinelConfiguration(PRIMARY, Set.of(HOST + ":" + port));
  }

  private RedisClusterConfiguration nodes() {
    return new RedisClusterConfiguration(List.of(HOST + ":" + port));
  }

  /** A class apart, since an older Jedis lacks these clients. */
  private static final class NewerJedis {
    static UnifiedJedis client(Libraries settings) {
      HostAndPort address = settings.address();
      JedisClientConfig config = settings.jedisConfig();
      if (settings.isSentinel()) {
        return RedisSentinelClient.builder()
            .masterName(PRIMARY)
            .sentinels(Set.of(address))
            .clientConfig(config)
            .build();
      }
      return settings.isCluster()
          ? redis.clients.jedis.RedisClusterClient.builder()
              .nodes(Set.of(address))
              .clientConfig(config)
              .build()
          : redis.clients.jedis.RedisClient.builder()
              .hostAndPort(address)
              .clientConfig(config)
              .build();
    }
  }
}
