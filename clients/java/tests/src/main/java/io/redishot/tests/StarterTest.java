package io.redishot.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.redishot.Json;
import io.redishot.RedisHot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.dao.DataAccessException;
import redis.clients.jedis.UnifiedJedis;

/** The starter, against the server at the system property {@code port}. */
class StarterTest {
  private static final int PORT = Integer.getInteger("port");
  private static final int PORT_WITHOUT_MODULE = Integer.getInteger("portWithoutModule");

  private final UnifiedJedis admin = new Libraries(PORT).jedis();

  @EnableAutoConfiguration
  static class Application {}

  @AfterEach
  void emptyTheServer() {
    admin.flushAll();
    admin.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void yamlDefinesWhatTheSameJsonDoes(String driver) throws IOException {
    String json =
        """
        {"timezone": "Europe/Lisbon", "drain": true, "default_window": "all_time",
         "fields": {"priceInCents": "number"},
         "signals": {"page_view": {"kind": "count", "dedup": "day", "weight": 0.25},
                     "like": {"kind": "toggle", "weight": 2}},
         "windows": {"all_time": {"kind": "total", "tiers": {"by": "score", "bounds": [2.5, 1]}},
                     "fixed": {"kind": "total", "score": "1"},
                     "today": {"kind": "calendar", "period": "day", "weights": {"like": 3}}}}
        """;
    application(
            """
            spring.data.redis.client-type: %s
            like-weight: 2
            redis-hot.boards:
              "[shop:{eu}]":
                definition:
                  timezone: Europe/Lisbon
                  drain: true
                  default_window: all_time
                  fields: {priceInCents: number}
                  signals:
                    page_view: {kind: count, dedup: day, weight: 0.25}
                    like: {kind: toggle, weight: "${like-weight}"}
                  windows:
                    all_time: {kind: total, tiers: {by: score, bounds: [2.5, 1]}}
                    fixed: {kind: total, score: "1"}
                    today: {kind: calendar, period: day, weights: {like: 3}}
            """
                .formatted(driver))
        .run(
            context -> {
              RedisHot hot = context.getBean(RedisHot.class);
              hot.board("expected").define(json);
              assertThat(definition(hot, "shop:{eu}")).isEqualTo(definition(hot, "expected"));
            });
  }

  @Test
  void aFileDefinesEveryShard(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("board.json"), "{\"drain\": true}");
    application("redis-hot.boards.shop: {location: '%s', shards: 2}".formatted(file.toUri()))
        .run(
            context -> {
              assertThat(admin.keys("*")).containsExactlyInAnyOrder("shop:0", "shop:1");
              Json shard = definition(context.getBean(RedisHot.class), "shop:1");
              assertThat(shard.tree().get("drain").asBoolean()).isTrue();
            });
  }

  @Test
  void aRefusedDefinitionStopsTheStart() throws IOException {
    application("redis-hot.boards.shop.definition.timezone: Atlantis")
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasStackTraceContaining("Could not define the board shop")
                    .hasStackTraceContaining("Atlantis"));
  }

  @Test
  void aMisspeltSettingStopsTheStart() throws IOException {
    application("redis-hot.boards.shop.defintion.drain: true")
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining("defintion"));
  }

  @Test
  void healthFollowsTheBoards() throws IOException {
    application("redis-hot: {define-on-startup: false, boards.shop.definition.drain: true}")
        .run(
            context -> {
              assertThat(health(context)).isEqualTo(Status.DOWN);
              context.getBean(RedisHot.class).board("shop").view("kettle", "ann");
              assertThat(health(context)).isEqualTo(Status.UP);
            });
  }

  @Test
  void healthWithNoBoardsNeedsOnlyTheModule() throws IOException {
    var application = application("redis-hot.charset: UTF-8");
    application.run(context -> assertThat(health(context)).isEqualTo(Status.UP));
    assertThat(admin.dbSize()).isZero();
    application
        .withPropertyValues("spring.data.redis.port=" + PORT_WITHOUT_MODULE)
        .run(context -> assertThat(health(context)).isEqualTo(Status.DOWN));
  }

  @Test
  void healthCanBeRemoved() throws IOException {
    application("management.health.redis-hot.enabled: false")
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(RedisHot.class)
                    .doesNotHaveBean("redisHotHealthIndicator"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aFailedLoginIsSpringsException(String driver) throws IOException {
    application(
            "spring.data.redis: {username: nobody, password: none, client-type: %s}"
                .formatted(driver))
        .run(
            context ->
                assertThatThrownBy(() -> context.getBean(RedisHot.class).board("shop").card())
                    .isInstanceOf(DataAccessException.class));
  }

  private static ApplicationContextRunner application(String yaml) throws IOException {
    var settings =
        new YamlPropertySourceLoader().load("yaml", new ByteArrayResource(yaml.getBytes(UTF_8)));
    return new ApplicationContextRunner()
        .withUserConfiguration(Application.class)
        .withPropertyValues(
            "spring.data.redis.host=" + Libraries.HOST, "spring.data.redis.port=" + PORT)
        .withInitializer(
            context -> settings.forEach(context.getEnvironment().getPropertySources()::addLast));
  }

  private static Json definition(RedisHot hot, String key) {
    return hot.board(key).info().definition();
  }

  private static Status health(ApplicationContext context) {
    return context.getBean("redisHotHealthIndicator", HealthIndicator.class).health().getStatus();
  }
}
