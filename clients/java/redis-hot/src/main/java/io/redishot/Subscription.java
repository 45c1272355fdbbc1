package io.redishot;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Values as they come, on a connection of their own that is opened by the loop, and replaced
 * whenever it is lost.
 *
 * <p>One thread iterates, once, and blocks while it waits. Any thread may {@link #close} it, which
 * ends the loop. So does an interrupt, though Jedis notices that only when its poll returns.
 */
public final class Subscription<T> implements Iterable<T>, AutoCloseable {
  private final Line line;
  private final Object topic;
  private final Supplier<Optional<T>> source;
  private final AtomicBoolean isTaken = new AtomicBoolean();

  /** The source blocks for a value, and gives none at the end. */
  Subscription(Line line, Object topic, Supplier<Optional<T>> source) {
    this.line = line;
    this.topic = topic;
    this.source = source;
  }

  /** Equal for the watches that ask one client the same question, so that one can serve for all. */
  public Object topic() {
    return topic;
  }

  @Override
  public Iterator<T> iterator() {
    // A second loop would acknowledge the batch on which the first one failed.
    if (isTaken.getAndSet(true)) {
      throw new IllegalStateException("A subscription can be iterated only once");
    }
    return new Iterator<>() {
      private @Nullable T waiting;

      @Override
      public boolean hasNext() {
        if (waiting == null && !line.isClosed()) {
          try {
            waiting = source.get().orElse(null);
          } finally {
            if (waiting == null) {
              close();
            }
          }
        }
        return waiting != null;
      }

      @Override
      public T next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        T value = waiting;
        waiting = null;
        return value;
      }
    };
  }

  /** Closes the connection. A batch that has been given out stays unacknowledged. */
  @Override
  public void close() {
    line.close();
  }
}
