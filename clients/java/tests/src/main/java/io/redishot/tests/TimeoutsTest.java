package io.redishot.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.redishot.Board;
import io.redishot.RedisHot;
import io.redishot.junit.HotServer;
import io.redishot.spring.RedisHotAutoConfiguration;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.dao.DataAccessException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientPauseMode;

/** The timeouts of redis-hot.url. tests/clients runs this with Lettuce, and again without it. */
class TimeoutsTest {
  private static final boolean HAS_LETTUCE =
      ClassUtils.isPresent("io.lettuce.core.RedisClient", null);

  @RegisterExtension static final HotServer SERVER = new HotServer();

  @Test
  void aCallToAServerThatDoesNotAnswerEndsAtSpringsTimeout() {
    // This is longer than the default of Jedis, and the pause is shorter than that of Lettuce.
    application("", "spring.data.redis.timeout=3s")
        .run(
            context -> {
              Board shop = context.getBean(RedisHot.class).board("shop");
              try (var admin = new Jedis(URI.create(SERVER.url()), OnStarter.PATIENCE_MILLIS)) {
                admin.clientPause(55_000, ClientPauseMode.WRITE);
              }
              long start = System.nanoTime();
              assertThatThrownBy(() -> shop.view("kettle", "ann"))
                  .isInstanceOf(DataAccessException.class);
              assertThat(Duration.ofNanos(System.nanoTime() - start))
                  .isGreaterThan(Duration.ofMillis(2500));
            });
  }

  @ParameterizedTest
  @CsvSource({"'', 7", "?timeout=5s, 5", "?timeout=1m, 60", "/2?protocol=3&Timeout=9000, 9"})
  void aTimeoutInTheUrlWins(String ending, int seconds) {
    application(ending, "spring.data.redis.timeout=7000", "spring.data.redis.connect-timeout=4s")
        .run(context -> assertTimeouts(context, seconds, 4));
  }

  @Test
  void withNoSettingTheLibrarysDefaultsHold() {
    application("")
        .run(context -> assertTimeouts(context, HAS_LETTUCE ? 60 : 2, HAS_LETTUCE ? 10 : 2));
  }

  @Test
  void aTimeoutThatIsNoDurationStopsTheStart() {
    application("?timeout=soon")
        .run(context -> assertThat(context).getFailure().hasStackTraceContaining("?timeout=5s"));
  }

  private static ApplicationContextRunner application(String ending, String... settings) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(RedisHotAutoConfiguration.class))
        .withPropertyValues("redis-hot.url=" + SERVER.url() + ending)
        .withPropertyValues(settings);
  }

  private static void assertTimeouts(ApplicationContext context, int command, int connect) {
    assertThat(setting(context, HAS_LETTUCE ? "commandTimeout" : "readTimeout"))
        .isEqualTo(Duration.ofSeconds(command));
    String ofLettuce = "clientOptions.get().socketOptions.connectTimeout";
    assertThat(setting(context, HAS_LETTUCE ? ofLettuce : "connectTimeout"))
        .isEqualTo(Duration.ofSeconds(connect));
  }

  /** By name, since the factory is no bean and Lettuce may be missing. */
  private static Object setting(ApplicationContext context, String name) {
    return new SpelExpressionParser()
        .parseExpression("factory().clientConfiguration." + name)
        .getValue(context.getBean("redisHotServer"));
  }
}
