package io.redishot.spring;

import io.redishot.Update;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Holds what one subscriber has not been told yet, so that a slow one holds up nobody else. */
final class Mailbox<T> {
  private static final System.Logger LOG = System.getLogger("io.redishot");

  private final Subscriber<T> subscriber;
  private final Executor executor;
  private final Consumer<Mailbox<T>> leave;
  private @Nullable Delivery waiting;
  private @Nullable Delivery last;
  private boolean isDelivering;
  private boolean isClosed;

  private interface Delivery {
    void run() throws IOException;
  }

  Mailbox(Subscriber<T> subscriber, Executor executor, Consumer<Mailbox<T>> leave) {
    this.subscriber = subscriber;
    this.executor = executor;
    this.leave = leave;
  }

  synchronized void offer(Update<T> update) {
    if (!isClosed) {
      waiting = () -> subscriber.onUpdate(update);
      wake();
    }
  }

  synchronized void offerHeartbeat() {
    if (!isClosed && !isDelivering) {
      waiting = subscriber::onHeartbeat;
      wake();
    }
  }

  synchronized void end(@Nullable RuntimeException failure) {
    if (!isClosed) {
      isClosed = true;
      last = () -> subscriber.onEnd(failure);
      wake();
    }
  }

  void close() {
    synchronized (this) {
      isClosed = true;
      waiting = null;
      last = null;
    }
    leave.accept(this);
  }

  private void wake() {
    if (!isDelivering) {
      isDelivering = true;
      executor.execute(this::deliver);
    }
  }

  private void deliver() {
    for (Delivery next = take(); next != null; next = take()) {
      try {
        next.run();
      } catch (IOException receiverHasGone) {
        close();
      } catch (RuntimeException failure) {
        LOG.log(System.Logger.Level.WARNING, "A subscriber has failed, and is dropped", failure);
        fail(failure);
        leave.accept(this);
      }
    }
  }

  private synchronized void fail(RuntimeException failure) {
    waiting = null;
    end(failure);
  }

  private synchronized @Nullable Delivery take() {
    Delivery next = waiting;
    waiting = null;
    if (next == null) {
      next = last;
      last = null;
    }
    isDelivering = next != null;
    return next;
  }
}
