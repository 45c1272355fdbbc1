package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import io.redishot.transport.Command;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The loop over HOT.DRAIN and HOT.ACK. */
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
  private @Nullable Batch handled;

  Drain(Guard guard, Ids ids, String key, int count, Option[] options) {
    this.key = key;
    this.guard = guard;
    this.line = new Line(guard, key, PATIENCE);
    this.board = QueuedBoard.direct(key, ids, this::send);
    this.count = count;
    this.interval = Word.valueOf(options, "interval", Duration.class).orElse(DEFAULT_INTERVAL);
    this.replicas = Word.valueOf(options, "replicas", Integer.class).orElse(0);
    this.waitForReplicas =
        new Arguments(ids).add(replicas).add(REPLICA_WAIT_MILLIS).toCommand("WAIT", null);
    this.untilEmpty = Word.has(options, "untilEmpty");
  }

  Subscription<Batch> subscription() {
    return new Subscription<>(line, this::next);
  }

  private Optional<Batch> next() {
    while (!line.isClosed()) {
      try {
        acknowledge();
        Optional<Batch> batch = board.drain(count).get();
        if (batch.isEmpty() && !untilEmpty) {
          line.pause(interval);
        } else if (batch.isEmpty() || isReplicated()) {
          handled = batch.orElse(null);
          return batch;
        }
      } catch (Line.Interruption e) {
        // After a failover the same id may name other rows, so no ACK crosses connections.
        handled = null;
      }
    }
    return Optional.empty();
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

  private void acknowledge() {
    if (handled != null) {
      board.ack(handled.id()).get();
      if (!untilEmpty && handled.counts().size() + handled.states().size() < count) {
        line.pause(interval);
      }
      handled = null;
    }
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
