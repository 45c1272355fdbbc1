package io.redishot.lettuce;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Connections for the reads that may wait, beside one that the application shares. They close with
 * that connection, and it takes the reads itself while none of them can be opened.
 */
final class Lanes {
  private static final System.Logger LOG = System.getLogger("io.redishot");
  private static final Map<Twins, Lanes> BY_SHARED = new ConcurrentHashMap<>();
  private static final int MOST_LANES = 8;
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);

  /** A connection that has been idle for longer may have been cut without notice. */
  private static final Duration LONGEST_IDLE = Duration.ofMinutes(1);

  private final Twins twins;
  private final List<Lane> open = new ArrayList<>();
  private long notBefore = System.nanoTime();
  private boolean hasWarned;

  private static final class Lane {
    /** It gives null if the connection could not be opened. */
    final CompletableFuture<@Nullable StatefulConnection<String, String>> connection =
        new CompletableFuture<>();

    final int database;
    int reads;
    long lastUsed;

    Lane(int database) {
      this.database = database;
    }
  }

  private Lanes(Twins twins) {
    this.twins = twins;
  }

  static <T extends @Nullable Object> T beside(
      Twins twins, Function<StatefulConnection<String, String>, T> send) {
    // A connection from a pool is a proxy, and belongs to its borrower alone.
    if (!(twins.model() instanceof RedisChannelHandler<?, ?> shared) || !twins.model().isOpen()) {
      return send.apply(twins.model());
    }
    return BY_SHARED
        .computeIfAbsent(
            twins,
            unused -> {
              var lanes = new Lanes(twins);
              shared.registerCloseables(new ArrayList<>(), lanes::closeSoon);
              return lanes;
            })
        .use(send);
  }

  private <T extends @Nullable Object> T use(Function<StatefulConnection<String, String>, T> send) {
    int database = twins.database();
    T reply = use(database, send);
    // Lettuce notes a SELECT just after it wakes the caller, so the first look may be too early.
    return twins.database() == database ? reply : use(send);
  }

  private <T extends @Nullable Object> T use(
      int database, Function<StatefulConnection<String, String>, T> send) {
    var spare = new Lane(database);
    Lane lane = take(spare);
    if (lane == null) {
      return send.apply(twins.model());
    }
    try {
      if (lane.equals(spare)) {
        connect(lane);
      }
      var connection = lane.connection.join();
      return send.apply(connection == null ? twins.model() : connection);
    } catch (RedisCommandTimeoutException failure) {
      // The next read would wait behind this one.
      retire(lane);
      throw failure;
    } finally {
      release(lane);
    }
  }

  /** An idle lane, or else the spare one if there is room for it, or else the least busy. */
  private synchronized @Nullable Lane take(Lane spare) {
    List.copyOf(open).stream()
        .filter(it -> it.database != spare.database || isLost(it) || isLongIdle(it))
        .forEach(this::retire);
    Lane lane = open.stream().min(Comparator.comparingInt(it -> it.reads)).orElse(null);
    if ((lane == null || lane.reads > 0)
        && open.size() < MOST_LANES
        && System.nanoTime() - notBefore >= 0) {
      lane = spare;
      open.add(lane);
    }
    if (lane != null) {
      lane.reads++;
    }
    return lane;
  }

  private void connect(Lane lane) {
    try {
      lane.connection.complete(twins.forReads());
    } catch (RuntimeException failure) {
      noteFailure(failure);
    } finally {
      lane.connection.complete(null);
    }
  }

  private synchronized void noteFailure(RuntimeException failure) {
    notBefore = System.nanoTime() + PAUSE_AFTER_FAILURE.toNanos();
    if (!hasWarned) {
      hasWarned = true;
      LOG.log(
          System.Logger.Level.WARNING,
          "Lists are read on the shared connection for now, since no other could be opened: {0}",
          failure.toString());
    }
  }

  private synchronized void release(Lane lane) {
    lane.reads--;
    lane.lastUsed = System.nanoTime();
    if (!open.contains(lane)) {
      retire(lane);
    }
  }

  private synchronized void retire(Lane lane) {
    open.remove(lane);
    if (lane.reads == 0
        && lane.connection.getNow(null) instanceof RedisChannelHandler<?, ?> twin
        && !twin.isClosed()) {
      twin.closeAsync();
    }
  }

  /** A client that is shutting down closes the lanes itself, and warns of any that is closed. */
  private void closeSoon() {
    CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS).execute(this::close);
  }

  private synchronized void close() {
    BY_SHARED.remove(twins);
    List.copyOf(open).forEach(this::retire);
  }

  private static boolean isLongIdle(Lane lane) {
    return lane.reads == 0 && System.nanoTime() - lane.lastUsed > LONGEST_IDLE.toNanos();
  }

  private static boolean isLost(Lane lane) {
    return lane.connection.isDone()
        && (lane.connection.join() == null || !lane.connection.join().isOpen());
  }
}
