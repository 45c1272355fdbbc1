package io.redishot.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.redishot.Board;
import io.redishot.RedisHot;
import io.redishot.spring.BatchListener;
import io.redishot.spring.writebehind.WriteBehind;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import redis.clients.jedis.commands.ProtocolCommand;

/** On SQLite. tests/clients/test_starter_write_behind.py has the other databases. */
class WriteBehindTest extends OnStarter {
  private static final String BOARD =
      """
      redis-hot.write-behind.interval: 10ms
      redis-hot.boards.shop: {write-behind: %s, definition.drain: true}
      """;

  private static final ProtocolCommand VIEW = () -> "HOT.VIEW".getBytes(UTF_8);

  static class Listening {
    final AtomicBoolean fails = new AtomicBoolean(true);

    @Bean
    BatchListener listener(DataSource source) {
      var jdbc = new JdbcTemplate(source);
      jdbc.execute("CREATE TABLE seen (line TEXT)");
      return (key, batch) -> {
        batch
            .counts()
            .forEach(
                it ->
                    jdbc.update(
                        "INSERT INTO seen VALUES (?)", key + " " + it.item() + " " + it.delta()));
        if (fails.get()) {
          throw new AssertionError("the listener fails");
        }
      };
    }
  }

  @Test
  void whatAFailingListenerWroteIsRolledBackAndComesAgain() throws IOException {
    application(BOARD.formatted("listener"))
        .withUserConfiguration(Listening.class)
        .run(
            context -> {
              Board shop = context.getBean(RedisHot.class).board("shop");
              shop.view("mug", "ann");
              eventually().until(() -> health(context, "details").contains("the listener fails"));
              assertThat(health(context)).isEqualTo("UP");
              assertThat(column(context, "SELECT line FROM seen")).isEmpty();

              context.getBean(Listening.class).fails.set(false);
              shop.view("jug", "ann");
              eventually()
                  .until(() -> column(context, "SELECT line FROM seen").contains("shop jug 1"));
              assertThat(column(context, "SELECT line FROM seen"))
                  .containsExactly("shop mug 1", "shop jug 1");
              // The worker clears its trouble only after the commit that showed those rows.
              eventually().until(() -> !health(context, "details").contains("the listener fails"));
            });
  }

  @ParameterizedTest
  @CsvSource({"lettuce", "jedis"})
  void aDatabaseThatHasGoneBackStopsTheBoard(String driver) throws IOException {
    application(BOARD.formatted("tables") + "spring.data.redis.client-type: " + driver)
        .run(
            context -> {
              Board shop = context.getBean(RedisHot.class).board("shop");
              String views = "SELECT total FROM hot_counts";
              shop.view("mug", "ann");
              eventually().until(() -> column(context, views).equals(List.of("1")));
              String old = column(context, "SELECT drain_cursor FROM hot_cursors").get(0);
              shop.view("mug", "bob");
              eventually()
                  .until(
                      () -> column(context, views).equals(List.of("2")) && shop.drain(1).isEmpty());

              context
                  .getBean(JdbcTemplate.class)
                  .update("UPDATE hot_cursors SET drain_cursor = ?", old);
              eventually().until(() -> "DOWN".equals(health(context)));
              assertThat(health(context, "details")).contains("STALE", "stopped=true");
            });
  }

  @ParameterizedTest
  @CsvSource({
    "tables, lettuce, shop, false",
    "tables, jedis, shop, true",
    "tables, jedis, shop:1, false",
    "tables, lettuce, shop:1, true",
    "listener, lettuce, shop, false",
    "listener, jedis, shop:1, true"
  })
  void aLostBoardIsDefinedAgainWithNoWriteAndNoHealthCheck(
      String destination, String driver, String key, boolean leavesDefaultBoard)
      throws IOException {
    var application =
        application(BOARD.formatted(destination) + "spring.data.redis.client-type: " + driver)
            .withUserConfiguration(Listening.class);
    String written =
        "tables".equals(destination)
            ? "SELECT board || ' ' || CAST(item AS TEXT) || ' ' || total FROM hot_counts"
            : "SELECT line FROM seen";
    (key.contains(":")
            ? application.withPropertyValues("redis-hot.boards.shop.shards=2")
            : application)
        .run(
            context -> {
              context.getBean(Listening.class).fails.set(false);
              Board board = context.getBean(RedisHot.class).board(key);
              // Of two shards, all of these items belong to the one with the index 1.
              admin.sendCommand(VIEW, key, "mug", "ann");
              eventually().until(() -> column(context, written).contains(key + " mug 1"));

              // A transaction keeps the board from being restored between the two commands.
              try (var loss = admin.multi()) {
                loss.del(key);
                if (leavesDefaultBoard) {
                  loss.sendCommand(VIEW, key, "pot", "ann");
                }
                loss.exec();
              }
              eventually().until(() -> admin.exists(key) && board.info().defined());
              admin.sendCommand(VIEW, key, "pan", "ann");
              eventually().until(() -> column(context, written).contains(key + " pan 1"));
              assertThat(column(context, written))
                  .containsExactlyInAnyOrder(key + " mug 1", key + " pan 1");
            });
  }

  @Test
  void onlyABoardThatTheApplicationHasDefinedIsDefinedAgain() throws IOException {
    application(BOARD.formatted("tables") + "redis-hot.define-on-startup: false")
        .run(
            context -> {
              var writeBehind = context.getBean(WriteBehind.class);
              eventually().until(() -> writeBehind.troubles().toString().contains("NOBOARD"));
              assertThat(admin.exists("shop")).isFalse();
              context.getBean(RedisHot.class).board("shop").define("{\"drain\": true}");
              admin.del("shop");
              eventually().until(() -> admin.exists("shop") && writeBehind.troubles().isEmpty());
            });
  }

  @ParameterizedTest
  @CsvSource({
    "redis-hot.boards.shop.write-behind=listener, no BatchListener bean",
    "redis-hot.boards.shop.definition.drain=false, write-behind needs \"drain\": true",
    "redis-hot.write-behind.batch-rows=0, batch-rows must be from 1"
  })
  void aMistakeStopsTheStart(String setting, String cause) throws IOException {
    application(BOARD.formatted("tables"))
        .withPropertyValues(setting)
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining(cause));
  }

  @Test
  void aTransactionManagerOfAnotherDatabaseStopsTheStart() throws IOException {
    var other = new DriverManagerDataSource("jdbc:sqlite:" + directory.resolve("other.db"));
    application(BOARD.formatted("tables"))
        .withBean(DataSourceTransactionManager.class, () -> new DataSourceTransactionManager(other))
        .run(
            context -> assertThat(context).getFailure().hasStackTraceContaining("committed apart"));
  }

  private static List<String> column(ApplicationContext context, String sql) {
    return context.getBean(JdbcTemplate.class).queryForList(sql, String.class);
  }
}
