package io.redishot.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.redishot.Board;
import io.redishot.Json;
import io.redishot.RedisHot;
import io.redishot.spring.RedisHotAutoConfiguration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.dao.DataAccessException;

/** Definitions and health. */
class StarterTest extends OnStarter {
  private static final String LISBON_BOARDS =
      """
      redis-hot.boards:
        shop: {definition: {timezone: Europe/Lisbon}}
        big: {definition: {timezone: Europe/Lisbon}, shards: 3}
      """;

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void yamlDefinesWhatTheSameJsonDoes(String driver) throws IOException {
    String json =
        """
        {"timezone": "Europe/Lisbon", "drain": true, "default_window": "all_time",
         "day_starts": "04:00", "segments": ["device", "country"],
         "fields": {"priceInCents": "number"},
         "signals": {"page_view": {"kind": "count", "dedup": "day", "weight": 0.25},
                     "like": {"kind": "toggle", "weight": 2},
                     "404": {"kind": "count", "dedup": "none",
                             "limit": {"events": 3, "per": "1d", "scope": "item"}},
                     "stars": {"kind": "rating", "histogram": 0.5}},
         "people": {"lost": {"of": "404", "length": "2m", "step": "5s"}},
         "expire_items": "7d", "shard": {"index": 0, "of": 2},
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
                  day_starts: "04:00"
                  drain: true
                  default_window: all_time
                  segments: [device, country]
                  fields: {priceInCents: number}
                  signals:
                    page_view: {kind: count, dedup: day, weight: 0.25}
                    like: {kind: toggle, weight: "${like-weight}"}
                    "404": {kind: count, dedup: none, limit: {events: 3, per: 1d, scope: item}}
                    stars: {kind: rating, histogram: "0.5"}
                  people:
                    lost: {of: "404", length: 2m, step: 5s}
                  expire_items: 7d
                  shard: {index: 0, of: "${like-weight}"}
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
  void aFileDefinesEveryShard() throws IOException {
    Path file = Files.writeString(directory.resolve("board.json"), "{\"drain\": true}");
    application("redis-hot.boards.shop: {location: '%s', shards: 2}".formatted(file.toUri()))
        .run(
            context -> {
              assertThat(admin.keys("*")).containsExactlyInAnyOrder("shop:0", "shop:1");
              Json shard = definition(context.getBean(RedisHot.class), "shop:1");
              assertThat(shard.at("drain")).isEqualTo(true);
              assertThat(shard.at("shard", "index")).isEqualTo(1);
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

  @ParameterizedTest
  @ValueSource(strings = {"day_starts: 4:00", "signals.view: {kind: count, dedup: off}"})
  void textThatYamlMisreadsGetsAHintToQuoteIt(String line) throws IOException {
    application("redis-hot.boards.shop.definition:\n  " + line)
        .run(
            context ->
                assertThat(context).getFailure().hasMessageContaining("Put the value in quotes"));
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
              assertThat(health(context)).isEqualTo("DOWN");
              Board shop = context.getBean(RedisHot.class).board("shop");
              shop.view("kettle", "ann");
              assertThat(health(context)).isEqualTo("DOWN");
              assertThat(shop.info().defined()).isFalse();
              shop.define("{\"drain\": true}");
              assertThat(health(context)).isEqualTo("UP");
              shop.define("{\"drain\": true, \"lateness\": \"2h\"}");
              assertThat(health(context)).isEqualTo("DOWN");
              shop.define("{\"drain\": true, \"lateness\": \"2h\", \"version\": 1}");
              assertThat(health(context)).isEqualTo("UP");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aWriteRestoresTheBoardsThatTheStarterDefined(String driver) throws IOException {
    application(LISBON_BOARDS + "spring.data.redis.client-type: " + driver)
        .run(
            context -> {
              RedisHot hot = context.getBean(RedisHot.class);
              admin.flushAll();
              assertThat(hot.board("shop").view("kettle", "ann")).isTrue();
              assertThat(hot.splitBoard("big", 3).view("kettle", "ann")).isTrue();
              assertAllAreInLisbon(hot);
              assertThat(health(context)).isEqualTo("UP");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"shop", "big:1"})
  void healthReportsALostBoardAndRestoresIt(String key) throws IOException {
    application(LISBON_BOARDS)
        .run(
            context -> {
              assertThat(health(context)).isEqualTo("UP");
              admin.del(key);
              assertThat(health(context)).isEqualTo("DOWN");
              assertThat(health(context)).isEqualTo("UP");
              admin.del(key);
              viewWithoutTheStarter(key);
              assertThat(health(context)).isEqualTo("DOWN");
              assertThat(health(context)).isEqualTo("UP");
              assertAllAreInLisbon(context.getBean(RedisHot.class));
            });
  }

  @Test
  void defaultBoardsInPlaceOfLostOnesDoNotStopTheStart() throws IOException {
    viewWithoutTheStarter("shop");
    viewWithoutTheStarter("big:1");
    application(LISBON_BOARDS)
        .run(
            context -> {
              assertAllAreInLisbon(context.getBean(RedisHot.class));
              assertThat(health(context)).isEqualTo("UP");
            });
  }

  @Test
  void anotherNumberOfShardsStopsTheStart() throws IOException {
    application(LISBON_BOARDS).run(context -> assertThat(context).hasNotFailed());
    application(LISBON_BOARDS.replace("shards: 3", "shards: 6"))
        .run(
            context ->
                assertThat(context).getFailure().hasStackTraceContaining("big:0 is shard 0 of 3"));
  }

  @Test
  void healthWithNoBoardsNeedsOnlyTheModule() throws IOException {
    var application = application("redis-hot.charset: UTF-8");
    application.run(context -> assertThat(health(context)).isEqualTo("UP"));
    assertThat(admin.dbSize()).isZero();
    application
        .withPropertyValues("spring.data.redis.port=" + PORT_WITHOUT_MODULE)
        .run(context -> assertThat(health(context)).isEqualTo("DOWN"));
  }

  @Test
  void anApplicationWithNoRedisStartsWithoutTheBeans() {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(RedisHotAutoConfiguration.class))
        .run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(RedisHot.class));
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

  /** Of three shards, the item belongs to the one with the index 1. */
  private void viewWithoutTheStarter(String key) {
    admin.sendCommand(() -> "HOT.VIEW".getBytes(UTF_8), key, "kettle", "ann");
  }

  private static void assertAllAreInLisbon(RedisHot hot) {
    for (String key : List.of("shop", "big:0", "big:1", "big:2")) {
      assertThat(definition(hot, key).text()).contains("Europe/Lisbon");
    }
  }

  private static Json definition(RedisHot hot, String key) {
    return hot.board(key).info().definition();
  }
}
