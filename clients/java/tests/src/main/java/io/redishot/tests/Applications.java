package io.redishot.tests;

import io.redishot.Options;
import io.redishot.RedisHot;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Whole applications for tests/clients to run. Their settings are their arguments. */
final class Applications {
  private Applications() {}

  /** Writes behind until it is stopped. */
  @EnableAutoConfiguration
  static class Idle {
    public static void main(String[] arguments) {
      SpringApplication.run(Idle.class, arguments);
      System.out.println("started");
    }
  }

  /** For a class path that has only what the starter can't do without. */
  @EnableAutoConfiguration
  static class Bare {
    public static void main(String[] arguments) {
      try (var context = SpringApplication.run(Bare.class, arguments)) {
        var shop = context.getBean(RedisHot.class).splitBoard("shop", 2);
        shop.set("kettle", Options.data(Map.of("price", 39)));
        shop.view("kettle", "ann");
        System.out.println(shop.topWithDetails(1).get(0).data().at("price"));
        try (var watch = shop.shard("kettle").watch(1)) {
          System.out.println(watch.iterator().next().items());
        }
        shop.set("kettle", Options.data(new Bare()));
      } catch (IllegalStateException failure) {
        System.out.println(failure.getMessage());
      }
    }
  }
}
