package io.redishot.spring;

import io.redishot.Subscription;
import io.redishot.Update;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Serves any number of subscribers to one list from one watch, and so from one connection. The
 * watch opens for the first subscriber, and closes when the last one leaves.
 */
public final class SharedWatches implements SmartLifecycle {
  private static final System.Logger LOG = System.getLogger("io.redishot");
  private static final int HEARTBEAT_SECONDS = 15;

  private final Executor threads;
  private final Map<Object, Shared<?>> byTopic = new HashMap<>();
  private boolean isStopped;

  /** One subscriber's place. */
  public interface Registration extends AutoCloseable {
    /** Leaves. Any thread may call this, any number of times. */
    @Override
    void close();
  }

  SharedWatches() {
    var factory = new CustomizableThreadFactory("redis-hot-watch-");
    factory.setDaemon(true);
    threads = Executors.newCachedThreadPool(factory);
  }

  /**
   * Gives the subscriber the list at once, and again each time that it changes.
   *
   * @param watch a new one, as from {@code board.watch(10)}; it is left unopened if one with the
   *     same board, method and options is open already
   */
  @SuppressWarnings("unchecked") // Watches with equal topics have the same type of row.
  public synchronized <T> Registration subscribe(
      Subscription<Update<T>> watch, Subscriber<T> subscriber) {
    if (isStopped) {
      subscriber.onEnd(null);
      return () -> {};
    }
    var shared =
        (Shared<T>) byTopic.computeIfAbsent(watch.topic(), topic -> new Shared<>(watch).start());
    var mailbox = new Mailbox<>(subscriber, threads, shared::leave);
    shared.mailboxes.add(mailbox);
    if (shared.latest != null) {
      mailbox.offer(shared.latest);
    }
    return mailbox::close;
  }

  @Override
  public synchronized void start() {
    isStopped = false;
  }

  /** Ends every subscription, since a web server would wait for their responses to end. */
  @Override
  public synchronized void stop() {
    isStopped = true;
    List.copyOf(byTopic.values()).forEach(shared -> shared.end(null));
  }

  @Override
  public synchronized boolean isRunning() {
    return !isStopped;
  }

  /** Its fields are guarded by the lock of the enclosing object. */
  private final class Shared<T> {
    final Subscription<Update<T>> watch;
    final Set<Mailbox<T>> mailboxes = new HashSet<>();
    @Nullable Update<T> latest;

    Shared(Subscription<Update<T>> watch) {
      this.watch = watch;
    }

    Shared<T> start() {
      threads.execute(this::follow);
      scheduleHeartbeat();
      return this;
    }

    void follow() {
      try {
        for (Update<T> update : watch) {
          publish(update);
        }
      } catch (RuntimeException failure) {
        LOG.log(System.Logger.Level.WARNING, "A shared watch has failed", failure);
        end(failure);
      } finally {
        end(null);
      }
    }

    void publish(Update<T> update) {
      synchronized (SharedWatches.this) {
        latest = update;
        mailboxes.forEach(mailbox -> mailbox.offer(update));
      }
    }

    void scheduleHeartbeat() {
      CompletableFuture.delayedExecutor(HEARTBEAT_SECONDS, TimeUnit.SECONDS, threads)
          .execute(this::beat);
    }

    void beat() {
      synchronized (SharedWatches.this) {
        mailboxes.forEach(Mailbox::offerHeartbeat);
        if (!mailboxes.isEmpty()) {
          scheduleHeartbeat();
        }
      }
    }

    void leave(Mailbox<T> mailbox) {
      synchronized (SharedWatches.this) {
        if (mailboxes.remove(mailbox) && mailboxes.isEmpty()) {
          end(null);
        }
      }
    }

    void end(@Nullable RuntimeException failure) {
      synchronized (SharedWatches.this) {
        byTopic.remove(watch.topic(), this);
        mailboxes.forEach(mailbox -> mailbox.end(failure));
        mailboxes.clear();
        watch.close();
      }
    }
  }
}
