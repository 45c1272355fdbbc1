package io.redishot.tests;

import static io.redishot.Options.data;
import static io.redishot.Options.filter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.redishot.Board;
import io.redishot.HotException;
import io.redishot.Json;
import io.redishot.Options;
import io.redishot.RedisHot;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Data, by whichever Jackson this release of Spring Boot has. */
class JsonTest extends OnStarter {
  private static final Instant NOON = Instant.parse("2025-06-02T12:00:00Z");

  record Product(double priceInEuros, Instant listedAt) {}

  record Priced(double priceInEuros) {}

  record Page(Json data, LocalDate day) {}

  @Test
  void dataIsWrittenAndReadByTheApplicationsMapper() throws IOException {
    application(
            """
            spring.jackson: {property-naming-strategy: SNAKE_CASE, serialization.indent-output: true}
            redis-hot.boards.shop.definition.fields: {price_in_euros: number, listed_at: time}
            """)
        .run(
            context -> {
              Board shop = context.getBean(RedisHot.class).board("shop");
              shop.set("kettle", data(new Product(39.5, NOON)));
              var test = filter(".price_in_euros < 50 and .listed_at == $when");
              Json stored =
                  shop.topWithDetails(1, Options.all(), test, Options.param("when", NOON))
                      .get(0)
                      .data();
              assertThat(stored.at("listed_at")).isEqualTo(NOON.toEpochMilli());
              assertThat(stored.as(Product.class)).isEqualTo(new Product(39.5, NOON));
              assertThat(stored.as(Priced.class)).isEqualTo(new Priced(39.5));
              for (Object bad : List.of(new Priced(Double.NaN), Map.of("a", Double.NaN))) {
                assertThatThrownBy(() -> shop.set("jug", data(bad)))
                    .isInstanceOf(HotException.class);
              }
            });
  }

  @Test
  void withoutTheStarterJacksonHasItsDefaults() {
    assertThat(Json.of(new Page(new Json("{\"a\":[1]}"), LocalDate.of(2025, 6, 2))).text())
        .isEqualTo("{\"data\":{\"a\":[1]},\"day\":\"2025-06-02\"}");
    assertThat(Json.of(new Product(1, NOON)).as(Product.class)).isEqualTo(new Product(1, NOON));
  }

  @Test
  void plainValuesComeBackAsTheyWere() {
    var values =
        Arrays.asList(
            "\"\\\n\0é😀</", 9_007_199_254_740_993L, 0.1, true, null, Map.of("\"", List.of()));
    assertThat(Json.of(values).at()).isEqualTo(values);
  }
}
