package io.redishot.spring.writebehind;

import io.redishot.Board;
import io.redishot.RedisHot;
import io.redishot.spring.BatchListener;
import io.redishot.spring.RedisHotProperties;
import io.redishot.spring.RedisHotProperties.Destination;
import io.redishot.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.transaction.PlatformTransactionManager;

/** Gives each board its turn, on one thread, from the application's start until its stop. */
public final class WriteBehind implements SmartLifecycle {
  private final RedisHot hot;
  private final Transport transport;
  private final RedisHotProperties properties;
  private final BeanFactory beans;
  private volatile List<Feed> feeds = List.of();
  private volatile @Nullable Worker worker;

  /**
   * Why a board's changes are not being written.
   *
   * @param stopped false if it is being tried again
   */
  public record Trouble(String error, boolean stopped) {}

  /**
   * The database and the listeners are looked for only at the start, and only if they are needed.
   */
  public WriteBehind(
      RedisHot hot, Transport transport, RedisHotProperties properties, BeanFactory beans) {
    this.hot = hot;
    this.transport = transport;
    this.properties = properties;
    this.beans = beans;
  }

  /** By the board's key. */
  public Map<String, Trouble> troubles() {
    Map<String, Trouble> troubles = new TreeMap<>();
    feeds.forEach(feed -> feed.trouble().ifPresent(it -> troubles.put(feed.key(), it)));
    return troubles;
  }

  @Override
  public void start() {
    if (properties.boards().values().stream()
        .anyMatch(it -> it.writeBehind() != Destination.NONE)) {
      feeds = openFeeds();
      var started = new Worker();
      feeds.forEach(feed -> started.schedule(feed, Duration.ZERO));
      worker = started;
    }
  }

  @Override
  public void stop() {
    finishBatch().join();
  }

  @Override
  public void stop(Runnable callback) {
    finishBatch().thenRun(callback);
  }

  @Override
  public boolean isRunning() {
    return worker != null;
  }

  private CompletableFuture<?> finishBatch() {
    Worker stopping = worker;
    worker = null;
    if (stopping == null) {
      return CompletableFuture.completedFuture(null);
    }
    stopping.shutdown();
    return stopping.ended;
  }

  private List<Feed> openFeeds() {
    DataSource source = beans.getBeanProvider(DataSource.class).getIfUnique();
    var manager = beans.getBeanProvider(PlatformTransactionManager.class).getIfUnique();
    if (source == null || manager == null) {
      throw new IllegalStateException(
          "write-behind needs one DataSource and one transaction manager, or a @Primary one of each. Add spring-boot-starter-jdbc or spring-boot-starter-data-jpa");
    }
    var database = Database.open(source, manager);
    var cursors = new Cursors(database);
    int rows = properties.writeBehind().batchRows();
    List<Feed> opened = new ArrayList<>();
    properties
        .boards()
        .forEach(
            (name, settings) -> {
              if (settings.writeBehind() != Destination.NONE) {
                Sink sink =
                    settings.writeBehind() == Destination.TABLES
                        ? new TablesSink(transport, database, cursors, rows)
                        : new ListenerSink(listeners(name), cursors, rows);
                for (Board board : settings.boards(hot, name)) {
                  opened.add(new Feed(board, sink, cursors, properties.writeBehind().interval()));
                }
              }
            });
    return opened;
  }

  private List<BatchListener> listeners(String board) {
    var listeners = beans.getBeanProvider(BatchListener.class).orderedStream().toList();
    if (listeners.isEmpty()) {
      throw new IllegalStateException(
          "The board " + board + " has write-behind: listener, but there is no BatchListener bean");
    }
    return listeners;
  }

  private static final class Worker extends ScheduledThreadPoolExecutor {
    final CompletableFuture<?> ended = new CompletableFuture<>();

    Worker() {
      // The turn that a feed asks for while the worker is stopping is discarded.
      super(1, new CustomizableThreadFactory("redis-hot-write-behind-"), new DiscardPolicy());
      setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    void schedule(Feed feed, Duration pause) {
      schedule(
          () -> feed.takeTurn().ifPresent(next -> schedule(feed, next)),
          pause.toMillis(),
          TimeUnit.MILLISECONDS);
    }

    @Override
    protected void terminated() {
      ended.complete(null);
    }
  }
}
