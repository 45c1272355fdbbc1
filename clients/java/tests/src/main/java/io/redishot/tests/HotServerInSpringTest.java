package io.redishot.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.redishot.RedisHot;
import io.redishot.junit.HotServer;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** The extension as the README shows it, under Spring's own. */
@SpringBootTest(
    classes = Applications.Idle.class,
    properties = {
      "spring.datasource.url=jdbc:sqlite::memory:",
      "redis-hot.boards.shop.definition.timezone=Europe/Lisbon",
      "redis-hot.boards.shop.definition.windows.today.kind=calendar",
      "redis-hot.boards.shop.definition.windows.today.period=day"
    })
@DirtiesContext
class HotServerInSpringTest {
  @RegisterExtension static final HotServer SERVER = new HotServer();

  @DynamicPropertySource
  static void useIt(DynamicPropertyRegistry properties) {
    properties.add("redis-hot.url", SERVER::url);
    properties.add("spring.data.redis.url", SERVER::url);
  }

  @Test
  void eachDayStartsEmpty(@Autowired RedisHot hot) {
    ZoneId lisbon = ZoneId.of("Europe/Lisbon");
    SERVER.advancePastMidnight(lisbon);
    hot.board("shop").view("kettle", "user:1");
    assertThat(hot.board("shop").top(5)).containsExactly("kettle");
    SERVER.advancePastMidnight(lisbon);
    assertThat(hot.board("shop").top(5)).isEmpty();
  }
}
