package io.redishot.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisClient;
import io.redishot.Board;
import io.redishot.Options;
import io.redishot.RedisHot;
import io.redishot.junit.HotServer;
import io.redishot.lettuce.LettuceTransport;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HotServerTest {
  private static final List<ProcessHandle> OF_TESTS = new ArrayList<>();
  private static final List<String> OF_CLASS = new ArrayList<>();

  @RegisterExtension static final HotServer LASTING = new HotServer();

  @RegisterExtension final HotServer server = new HotServer();

  @RepeatedTest(2)
  void theClockMovesPastAMidnightAfterADayOf25Hours() {
    OF_CLASS.add(LASTING.url());
    server.setTime(Instant.parse("2024-10-26T23:10:00Z"));
    try (var client = RedisClient.create(server.url())) {
      var connection = client.connect();
      String id = connection.sync().info("server").split("process_id:")[1].split("\\R")[0];
      OF_TESTS.add(ProcessHandle.of(Long.parseLong(id)).orElseThrow());
      Board shop = new RedisHot(LettuceTransport.of(client, connection)).board("shop");
      shop.define(
          """
          {"timezone": "Europe/Lisbon", "windows": {"today": {"kind": "calendar", "period": "day", "keep": 2}}}""");
      assertThat(shop.view("kettle", "ann")).isTrue();
      server.advance(Duration.ofHours(24));
      assertThat(shop.top(5)).containsExactly("kettle");
      server.advancePastMidnight(ZoneId.of("Europe/Lisbon"));
      assertThat(shop.top(5)).isEmpty();
      assertThat(shop.top(5, Options.ago(1))).containsExactly("kettle");
      assertThat(server.now().toString()).startsWith("2024-10-28T00:0");
    }
  }

  @Test
  void itSaysWhyAServerDidNotStart() {
    assertThatThrownBy(new HotServer("--no-such-option", "1")::url)
        .hasMessageContaining("no-such-option");
  }

  @AfterAll
  static void onlyTheServerOfTheClassIsLeft() {
    assertThat(OF_CLASS).hasSize(2).containsOnly(LASTING.url());
    // A freed port would prove nothing, since any other process may have taken it by now.
    assertThat(OF_TESTS).hasSize(2).doesNotHaveDuplicates().noneMatch(ProcessHandle::isAlive);
  }
}
