package io.redishot.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.redishot.Board;
import io.redishot.Options;
import io.redishot.RedisHot;
import io.redishot.Subscription;
import io.redishot.Update;
import io.redishot.spring.SharedWatches;
import io.redishot.spring.Subscriber;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedWatchesTest extends OnStarter {
  private static class Recorder implements Subscriber<String> {
    final List<List<String>> lists = new CopyOnWriteArrayList<>();
    final CompletableFuture<RuntimeException> end = new CompletableFuture<>();

    @Override
    public void onUpdate(Update<String> update) throws IOException {
      lists.add(update.items());
    }

    @Override
    public void onEnd(RuntimeException failure) {
      end.complete(failure);
    }

    void waitFor(String... items) {
      eventually().until(() -> lists.contains(List.of(items)));
    }
  }

  @Test
  void subscribersToOneListShareAConnectionUntilTheLastLeaves() throws IOException {
    application("")
        .run(
            context -> {
              var watches = context.getBean(SharedWatches.class);
              RedisHot hot = context.getBean(RedisHot.class);
              var many = Stream.generate(Recorder::new).limit(200).toList();
              var places =
                  many.stream().map(it -> watches.subscribe(watch(hot, "jug"), it)).toList();
              var other = new Recorder();
              var otherPlace = watches.subscribe(watch(hot, "mug"), other);
              hot.board("shop").view("mug", "ann");
              hot.board("shop").view("jug", "ann");
              many.forEach(it -> it.waitFor("mug"));
              other.waitFor("jug");
              waitForWatches(2);

              var late = new Recorder();
              var latePlace = watches.subscribe(watch(hot, "jug"), late);
              late.waitFor("mug");
              places.forEach(SharedWatches.Registration::close);
              otherPlace.close();
              hot.board("shop").view("pot", "ann");
              late.waitFor("mug", "pot");
              assertThat(many.get(0).lists).doesNotContain(List.of("mug", "pot"));
              latePlace.close();
              waitForWatches(0);
            });
  }

  @Test
  void eachSegmentHasAWatchOfItsOwn() throws IOException {
    application("redis-hot.boards.shop.definition.segments: [country]")
        .run(
            context -> {
              var watches = context.getBean(SharedWatches.class);
              Board shop = context.getBean(RedisHot.class).board("shop");
              var seoul = new Recorder();
              var busan = new Recorder();
              var berlin = new Recorder();
              watches.subscribe(shop.watch(5, Options.segment("country", "KR")), seoul);
              watches.subscribe(shop.watch(5, Options.segment("country", "KR")), busan);
              watches.subscribe(shop.watch(5, Options.segment("country", "DE")), berlin);
              shop.view("mug", "ann", Options.segment("country", "KR"));
              shop.view("jug", "bob", Options.segment("country", "DE"));
              seoul.waitFor("mug");
              busan.waitFor("mug");
              berlin.waitFor("jug");
              waitForWatches(2);
            });
  }

  @Test
  void aSlowOrBrokenSubscriberHoldsUpNoOther() throws IOException {
    application("")
        .run(
            context -> {
              var watches = context.getBean(SharedWatches.class);
              Board shop = context.getBean(RedisHot.class).board("shop");
              var gate = new CompletableFuture<>();
              var slow =
                  new Recorder() {
                    @Override
                    public void onUpdate(Update<String> update) throws IOException {
                      super.onUpdate(update);
                      gate.join();
                    }
                  };
              var quick = new Recorder();
              var slowPlace = watches.subscribe(shop.watch(5), slow);
              var quickPlace = watches.subscribe(shop.watch(5), quick);
              watches.subscribe(
                  shop.watch(5),
                  update -> {
                    throw new IOException("gone");
                  });
              watches.subscribe(
                  shop.watch(5),
                  update -> {
                    throw new IllegalStateException("broken");
                  });
              slow.waitFor();
              shop.view("jug", "ann");
              quick.waitFor("jug");
              shop.view("mug", "ann");
              quick.waitFor("jug", "mug");
              // Leaving waits until that list has been offered to the slow subscriber too.
              quickPlace.close();
              gate.complete(null);
              slow.waitFor("jug", "mug");
              assertThat(slow.lists).hasSize(2);
              slowPlace.close();
              waitForWatches(0);
            });
  }

  @Test
  void aFailureOrTheApplicationsStopEndsEverySubscription() throws IOException {
    var stopped = new Recorder();
    application("")
        .run(
            context -> {
              var watches = context.getBean(SharedWatches.class);
              Board shop = context.getBean(RedisHot.class).board("shop");
              admin.set("shop", "not a board");
              var failed = new Recorder();
              watches.subscribe(shop.watch(5), failed);
              eventually().until(failed.end::isDone);
              assertThat(failed.end.get()).hasMessageContaining("WRONGTYPE");
              admin.del("shop");
              watches.subscribe(shop.watch(5), stopped);
              stopped.waitFor();
            });
    eventually().until(stopped.end::isDone);
    assertThat(stopped.end).isCompletedWithValue(null);
  }

  private static Subscription<Update<String>> watch(RedisHot hot, String leftOut) {
    return hot.board("shop").watch(5, Options.filter("item != $it"), Options.param("it", leftOut));
  }

  private void waitForWatches(int count) {
    eventually()
        .until(
            () ->
                admin
                        .clientList()
                        .lines()
                        .filter(it -> it.matches("(?i).* cmd=hot.btop .*"))
                        .count()
                    == count);
  }
}
