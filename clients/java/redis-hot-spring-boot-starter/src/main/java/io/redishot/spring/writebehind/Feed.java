package io.redishot.spring.writebehind;

import io.redishot.Board;
import io.redishot.spring.writebehind.WriteBehind.Trouble;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Moves one board's changes, a batch at a time. It pauses by itself, and so holds up no other. */
final class Feed {
  private static final System.Logger LOG = System.getLogger("io.redishot");
  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

  /** The length of the column {@code board} in MySQL, which also ignores a space at its end. */
  private static final int LONGEST_KEY = 400;

  private final Board board;
  private final Sink sink;
  private final Cursors cursors;
  private final Duration interval;
  private boolean isPrepared;
  private Duration pauseAfterFailure = FIRST_PAUSE;
  private volatile @Nullable Trouble trouble;

  Feed(Board board, Sink sink, Cursors cursors, Duration interval) {
    if (board.key().codePoints().count() > LONGEST_KEY || board.key().endsWith(" ")) {
      throw new IllegalArgumentException(
          "For write-behind, a key must be text of at most "
              + LONGEST_KEY
              + " characters, with no space at its end");
    }
    this.board = board;
    this.sink = sink;
    this.cursors = cursors;
    this.interval = interval;
  }

  String key() {
    return board.key();
  }

  Optional<Trouble> trouble() {
    return Optional.ofNullable(trouble);
  }

  /** Gives the pause before the next turn, or nothing if there must be none. */
  Optional<Duration> takeTurn() {
    try {
      Duration pause = step() ? Duration.ZERO : interval;
      if (trouble != null) {
        LOG.log(System.Logger.Level.INFO, "The board {0} is being written behind again", key());
      }
      trouble = null;
      pauseAfterFailure = FIRST_PAUSE;
      return Optional.of(pause);
    } catch (StaleCursorException stale) {
      trouble = new Trouble(stale.getMessage(), true);
      LOG.log(
          System.Logger.Level.ERROR,
          "The board {0} is no longer written behind: {1}",
          key(),
          stale.getMessage());
      return Optional.empty();
    } catch (Throwable failure) { // NOPMD: whatever a listener throws, the executor would hide it.
      return Optional.of(noteFailure(failure));
    }
  }

  private boolean step() {
    if (!isPrepared) {
      sink.prepare(board);
      isPrepared = true;
    }
    Progress stored = cursors.read(key());
    if (stored.cursor().equals(Progress.START.cursor())
        && stored.batch() != 0
        && skipAppliedBatch(stored)) {
      return true;
    }
    try {
      return sink.moveBatch(board, stored.cursor());
    } catch (RuntimeException failure) {
      if (!causeOf(failure).startsWith("STALE ")) {
        throw failure;
      }
      // All is well if another process has moved the cursor since it was read.
      if (cursors.read(key()).cursor().equals(stored.cursor())) {
        throw new StaleCursorException(failure);
      }
      return true;
    }
  }

  /**
   * The worker of an earlier release may have stopped between its commit and its HOT.ACK. If the
   * open batch is the one that it applied last, this stores that batch's cursor alone, and returns
   * true.
   */
  private boolean skipAppliedBatch(Progress stored) {
    var applied = board.drain(1, stored.cursor()).filter(open -> open.id() == stored.batch());
    applied.ifPresent(
        batch ->
            cursors.commit(
                key(),
                stored.cursor(),
                locked -> new Progress(batch.cursor(), batch.id(), locked.toggles())));
    return applied.isPresent();
  }

  private Duration noteFailure(Throwable failure) {
    String message =
        "The board "
            + key()
            + " was not written behind, and will be tried again: "
            + causeOf(failure);
    // One stack trace is enough for an outage.
    LOG.log(System.Logger.Level.WARNING, message, trouble == null ? failure : null);
    trouble = new Trouble(causeOf(failure), false);
    isPrepared = false;
    Duration pause = pauseAfterFailure;
    pauseAfterFailure = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    return pause;
  }

  private static String causeOf(Throwable failure) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
    return cause.getMessage() == null ? cause.toString() : cause.getMessage();
  }

  private static final class StaleCursorException extends RuntimeException {
    private static final long serialVersionUID = 1;

    StaleCursorException(RuntimeException refusal) {
      super(causeOf(refusal) + ". The cursor in hot_cursors has not moved", refusal);
    }
  }
}
