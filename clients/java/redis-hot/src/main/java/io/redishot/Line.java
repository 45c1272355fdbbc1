package io.redishot;

import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A subscription's connection to its key's primary, made again after each passing failure. */
final class Line {
  private static final System.Logger LOG = System.getLogger("io.redishot");
  private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  private static final Pattern PASSING =
      Pattern.compile(
          "(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|UNBLOCKED|READONLY|LOADING|MASTERDOWN|BUSY"
              + "|ERR max number of clients)\\b");
  private static final Pattern DENIED = Pattern.compile("(WRONGPASS|NOAUTH|NOPERM)\\b");

  /** The command may or may not have run, and the next will be on a new connection. */
  static final class Interruption extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final Transport transport;
  private final String key;
  private final Duration patience;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final AtomicReference<@Nullable Link> link = new AtomicReference<>();
  private int failures;

  Line(Transport transport, String key, Duration patience) {
    this.transport = transport;
    this.key = key;
    this.patience = patience;
  }

  @Nullable Object send(Command command) {
    try {
      Object reply = connected().send(command);
      failures = 0;
      return reply;
    } catch (IOException failure) {
      // Libraries report a refused password as a failure to connect.
      if (says(failure, DENIED)) {
        throw new UncheckedIOException(failure);
      }
      throw backOff(command, failure);
    } catch (RuntimeException failure) {
      throw says(failure, PASSING) || isClosed() ? backOff(command, failure) : failure;
    }
  }

  /** What to throw when a command failed on another connection. Only a refusal is lasting. */
  RuntimeException afterFailureElsewhere(Command command, RuntimeException failure) {
    boolean isLasting =
        HotException.translate(failure) instanceof HotException || says(failure, DENIED);
    return isLasting ? failure : backOff(command, failure);
  }

  /** Returns early if the line is closed. */
  void pause(Duration time) {
    try {
      closed.await(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  boolean isClosed() {
    return closed.getCount() == 0 || Thread.currentThread().isInterrupted();
  }

  void close() {
    closed.countDown();
    disconnect();
  }

  private Link connected() throws IOException {
    Link current = link.get();
    if (current == null && !isClosed()) {
      if (failures > 0) {
        transport.refreshSlots();
      }
      current = transport.connect(key, patience);
      link.set(current);
    }
    // Another thread may have closed the line while it was connecting.
    if (current == null || isClosed()) {
      throw new IOException("The subscription is closed");
    }
    return current;
  }

  private Interruption backOff(Command command, Exception failure) {
    disconnect();
    if (!isClosed()) {
      LOG.log(
          System.Logger.Level.WARNING,
          "{0} on {1} will be tried again: {2}",
          command.name(),
          key,
          failure.toString());
      Duration doubled = FIRST_PAUSE.multipliedBy(1L << Math.min(failures++, 16));
      pause(Collections.min(List.of(doubled, LONGEST_PAUSE)));
    }
    return new Interruption();
  }

  private void disconnect() {
    Link old = link.getAndSet(null);
    if (old != null) {
      old.close();
    }
  }

  private static boolean says(Exception failure, Pattern errors) {
    return errors.matcher(HotException.rootMessage(failure)).lookingAt();
  }
}
