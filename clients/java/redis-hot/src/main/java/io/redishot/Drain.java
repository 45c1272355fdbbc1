package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import io.redishot.transport.Command;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The loop over HOT.DRAIN. */
final class Drain {
  private static final System.Logger LOG = System.getLogger("io.redishot");
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(1);
  private static final int REPLICA_WAIT_MILLIS = 1000;

  private final String key;
  private final Guard guard;
  private final Line line;
  private final QueuedBoard board;
  private final int count;
  private final Duration interval;
  private final int replicas;
  private final Command waitForReplicas;
  private final boolean untilEmpty;
  private final @Nullable Supplier<?> cursor;
  private @Nullable Batch given;

  Drain(Guard guard, Encoding encoding, String key, int count, Option[] options) {
    this.key = key;
    this.guard = guard;
    this.line = new Line(guard, key, PATIENCE);
    this.board = QueuedBoard.direct(key, encoding, this::send);
    this.count = count;
    this.interval = Word.valueOf(options, "interval", Duration.class).orElse(DEFAULT_INTERVAL);
    this.replicas = Word.valueOf(options, "replicas", Integer.class).orElse(0);
    this.waitForReplicas =
        new Arguments(encoding).add(replicas).add(REPLICA_WAIT_MILLIS).toCommand("WAIT", null);
    this.untilEmpty = Word.has(options, "untilEmpty");
    this.cursor = Word.valueOf(options, "cursor", Supplier.class).orElse(null);
  }

  Subscription<Batch> subscription() {
    return new Subscription<>(line, this, this::next);
  }

  private Optional<Batch> next() {
    while (!line.isClosed()) {
      String after = null;
      try {
        after = finishGiven();
        Optional<Batch> batch =
            (after == null ? board.drain(count) : board.drain(count, after)).get();
        if (batch.isEmpty() && !untilEmpty) {
          line.pause(interval);
        } else if (batch.isEmpty() || isReplicated()) {
          given = batch.orElse(null);
          return batch;
        }
      } catch (Line.Interruption e) {
        // After a failover the same id may name other rows, so no ACK crosses connections.
        given = null;
      } catch (HotException refusal) {
        // All is well if another consumer has moved the cursor since it was read.
        if (refusal.code() != HotException.Code.STALE || Objects.equals(stored(), after)) {
          throw refusal;
        }
      }
    }
    return Optional.empty();
  }

  /** Acknowledges or pauses after the last batch, as it needs, and reads the stored cursor. */
  private @Nullable String finishGiven() {
    Batch batch = given;
    given = null;
    if (batch == null) {
      return stored();
    }
    if (cursor == null) {
      board.ack(batch.id()).get();
    }
    int rows = batch.counts().size() + batch.states().size();
    if (!untilEmpty && rows > 0 && rows < count) {
      line.pause(interval);
    }
    String after = stored();
    if (after == null || !after.equals(batch.after()) || after.equals(batch.cursor())) {
      return after;
    }
    // The batch was not committed and will come again, which must not be a busy loop.
    line.pause(interval);
    return stored();
  }

  private @Nullable String stored() {
    // Taken for "0", a missing cursor would bring the same batch again and again.
    return cursor == null
        ? null
        : (String)
            Objects.requireNonNull(
                cursor.get(), "The stored cursor must be \"0\" at first, and not null");
  }

  private @Nullable Object send(Command command) {
    try {
      return line.send(command);
    } catch (RuntimeException failure) {
      if (!guard.showsLoss(command, failure)) {
        throw failure;
      }
    }
    try {
      guard.restore(command);
    } catch (RuntimeException failure) {
      // After a restart, the shared connection may come back later than the line did.
      throw line.afterFailureElsewhere(command, failure);
    }
    return line.send(command);
  }

  private boolean isReplicated() {
    if (replicas == 0 || (Long) line.send(waitForReplicas) >= replicas) {
      return true;
    }
    LOG.log(
        System.Logger.Level.WARNING, "A batch of {0} has not reached {1} replicas", key, replicas);
    return false;
  }
}
