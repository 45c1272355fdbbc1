package io.redishot.junit;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A throwaway server on a free loopback port, run by {@code redis-hot serve}. The program is
 * HOT_PROGRAM, or else {@code redis-hot} on the PATH.
 *
 * <p>In a static field with {@code @RegisterExtension}, one server lasts for the class. In an
 * instance field, each test has its own. It starts when it is first used.
 */
public final class HotServer
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  private final List<String> options;
  private @Nullable ServerProcess running;

  /** The class or test at whose end the server stops. */
  private @Nullable String owner;

  private long offsetMillis;

  /** The options go to the server, as in {@code "--maxmemory", "64mb"}. */
  public HotServer(String... options) {
    this.options = List.of(options);
  }

  /** As in {@code redis://127.0.0.1:41234}. */
  public String url() {
    return started().url().toString();
  }

  /** The time that boards see. It goes on running. */
  public synchronized Instant now() {
    return Instant.now().plusMillis(offsetMillis);
  }

  /** A board's time never goes back, so set an earlier time before the board is created. */
  public synchronized void setTime(Instant time) {
    started();
    setOffset(time.toEpochMilli() - System.currentTimeMillis());
  }

  /** Moves the clock forward. */
  public synchronized void advance(Duration length) {
    setOffset(offsetMillis + length.toMillis());
  }

  /** Moves to the start of the next day in this time zone. */
  public synchronized void advancePastMidnight(ZoneId zone) {
    setTime(now().atZone(zone).toLocalDate().plusDays(1).atStartOfDay(zone).toInstant());
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    enter(context);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    enter(context);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    leave(context);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    leave(context);
  }

  private synchronized void enter(ExtensionContext context) {
    if (owner == null) {
      owner = context.getUniqueId();
    }
  }

  private synchronized void leave(ExtensionContext context) {
    if (context.getUniqueId().equals(owner)) {
      if (running != null) {
        running.stop();
      }
      running = null;
      owner = null;
      offsetMillis = 0;
    }
  }

  private synchronized ServerProcess started() {
    if (running == null) {
      running = ServerProcess.start(options);
    }
    return running;
  }

  private void setOffset(long milliseconds) {
    started().setClockOffset(milliseconds);
    offsetMillis = milliseconds;
  }
}
