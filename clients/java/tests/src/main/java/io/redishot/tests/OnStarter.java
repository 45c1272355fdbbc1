package io.redishot.tests;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import redis.clients.jedis.Jedis;

/**
 * For tests of the starter, on the servers whose ports tests/clients gives as system properties.
 */
abstract class OnStarter {
  static final int PORT = Integer.getInteger("port");
  static final int PORT_WITHOUT_MODULE = Integer.getInteger("portWithoutModule");

  /** Jedis waits for 2 seconds and SQLite for 3, which a busy machine can exceed. */
  static final int PATIENCE_MILLIS = 60_000;

  final Jedis admin = new Jedis(Libraries.HOST, PORT, PATIENCE_MILLIS);

  @TempDir Path directory;

  @EnableAutoConfiguration
  static class Application {}

  @AfterEach
  void emptyTheServer() {
    admin.flushAll();
    admin.close();
  }

  ApplicationContextRunner application(String yaml) throws IOException {
    var settings =
        new YamlPropertySourceLoader().load("yaml", new ByteArrayResource(yaml.getBytes(UTF_8)));
    return new ApplicationContextRunner()
        .withUserConfiguration(Application.class)
        .withPropertyValues(
            "spring.data.redis.host=" + Libraries.HOST,
            "spring.data.redis.port=" + PORT,
            "spring.data.redis.timeout=" + PATIENCE_MILLIS,
            "spring.data.redis.connect-timeout=" + PATIENCE_MILLIS,
            "spring.datasource.url=jdbc:sqlite:%s?busy_timeout=%d"
                .formatted(directory.resolve("shop.db"), PATIENCE_MILLIS))
        .withInitializer(
            context -> settings.forEach(context.getEnvironment().getPropertySources()::addLast));
  }

  /** By name, since Spring Boot 3 and 4 have the classes in different packages. */
  static String health(ApplicationContext context) {
    return health(context, "status.code");
  }

  static String health(ApplicationContext context, String part) {
    Object indicator = context.getBean("redisHotHealthIndicator");
    return String.valueOf(
        new SpelExpressionParser().parseExpression("health()." + part).getValue(indicator));
  }

  static ConditionFactory eventually() {
    return Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(20))
        .pollInSameThread();
  }
}
