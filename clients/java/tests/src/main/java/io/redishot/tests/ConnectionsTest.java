package io.redishot.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisURI;
import io.redishot.Board;
import io.redishot.Options;
import io.redishot.RedisHot;
import io.redishot.lettuce.LettuceTransport;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.Jedis;

/** The ways in which an application reaches the server. */
class ConnectionsTest extends OnStarter {
  private static final int REPLICA_PORT = Integer.getInteger("replicaPort");
  private static final int SENTINEL_PORT = Integer.getInteger("sentinelPort");
  private static final String HOST = Libraries.HOST;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{client-type: lettuce, database: 2}",
        "{client-type: jedis, database: 2, jedis.pool.max-active: 1}",
        "{client-type: jedis, jedis.pool.enabled: false}",
        "{client-type: lettuce, sentinel: {master: mymaster, nodes: '%s:%d'}}",
        "{client-type: jedis, sentinel: {master: mymaster, nodes: '%s:%d'}}"
      })
  void callsAndStreamsWork(String settings) throws IOException {
    application("spring.data.redis: " + settings.formatted(HOST, SENTINEL_PORT))
        .run(ConnectionsTest::exercise);
  }

  @Test
  void aPrimaryWithNamedReplicasTakesWritesAndStreamsAndNoReads() throws IOException {
    var application =
        application(
            "spring.data.redis: {lettuce.read-from: replica, masterreplica.nodes: '%s:%d,%1$s:%d'}"
                .formatted(HOST, REPLICA_PORT, PORT));
    if (SpringBootVersion.getVersion().startsWith("3.")) {
      // It has no such properties.
      var nodes = new RedisStaticMasterReplicaConfiguration(HOST, REPLICA_PORT).node(HOST, PORT);
      var settings = LettuceClientConfiguration.builder().readFrom(ReadFrom.REPLICA).build();
      application =
          application.withBean(
              LettuceConnectionFactory.class, () -> new LettuceConnectionFactory(nodes, settings));
    }
    application.run(
        context -> {
          admin.configResetStat();
          exercise(context);
          assertThat(admin.info("commandstats"))
              .containsIgnoringCase("hot.btop")
              .doesNotContainIgnoringCase("hot.top");
        });
  }

  @Test
  void boardsGoToTheirOwnUrlAndSessionsToSprings() throws IOException {
    application(
            "redis-hot: {url: 'redis://%s:%d/3', boards.named.definition.drain: true}"
                .formatted(HOST, PORT))
        .withPropertyValues("spring.data.redis.port=" + PORT_WITHOUT_MODULE)
        .run(
            context -> {
              exercise(context);
              context.getBean(StringRedisTemplate.class).opsForValue().set("session", "1");
              admin.select(3);
              assertThat(admin.keys("*")).containsExactlyInAnyOrder("named", "shop");
              try (var plain = new Jedis(HOST, PORT_WITHOUT_MODULE, PATIENCE_MILLIS)) {
                assertThat(plain.del("session", "shop")).isOne();
              }
              assertThat(health(context)).isEqualTo("UP");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis://:s3cret here@%s:%d", "http://:s3cret@%s:%d"})
  void aBadUrlIsNamedWithoutItsPassword(String url) throws IOException {
    application("redis-hot.url: '%s'".formatted(url.formatted(HOST, PORT)))
        .run(
            context -> {
              var trace = new StringWriter();
              context.getStartupFailure().printStackTrace(new PrintWriter(trace));
              assertThat(trace.toString())
                  .contains("redis-hot.url must be")
                  .doesNotContain("s3cret");
            });
  }

  @Test
  void readsFollowTheConnectionAndNotItsClientsUri() {
    try (var client = new Libraries(PORT_WITHOUT_MODULE).lettuceClient()) {
      var connection = client.connect(RedisURI.create(HOST, PORT));
      Board shop = new RedisHot(LettuceTransport.of(client, connection)).board("shop");
      shop.view("kettle", "ann");
      assertThat(shop.top(5)).containsExactly("kettle");
    }
  }

  @Test
  void theConnectionsForReadsFollowASelectAndCloseWithTheSharedOne() {
    try (var client = new Libraries(PORT).lettuceClient()) {
      var connection = client.connect();
      Board shop = new RedisHot(LettuceTransport.of(client, connection)).board("shop");
      shop.view("kettle", "ann");
      assertThat(shop.card()).isOne();
      connection.sync().select(2);
      // Lettuce notes a SELECT after it wakes the caller, but before it reads the next reply.
      connection.sync().ping();
      assertThat(shop.card()).isZero();
      assertThat(admin.clientList()).containsPattern("(?i)db=2 .* cmd=hot.card");
      connection.close();
      eventually()
          .untilAsserted(
              () -> assertThat(admin.clientList()).doesNotContainIgnoringCase("cmd=hot.card"));
    }
  }

  private static void exercise(ApplicationContext context) {
    RedisHot hot = context.getBean(RedisHot.class);
    Board shop = hot.board("shop");
    shop.define("{\"drain\": true}");
    try (var watch = shop.watch(5);
        var batches = shop.batches(10, Options.cursor(() -> "0"))) {
      var updates = watch.iterator();
      assertThat(updates.next().items()).isEmpty();
      var pipeline = hot.pipeline();
      var counted = pipeline.board("shop").view("kettle", "ann");
      pipeline.execute();
      assertThat(counted.get()).isTrue();
      assertThat(updates.next().items()).containsExactly("kettle");
      assertThat(batches.iterator().next().counts()).hasSize(1);
      // A replica may lag.
      eventually().until(() -> shop.top(5).equals(List.of("kettle")));
    }
  }
}
