package io.redishot.spring;

import io.redishot.Update;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Receives a list from {@link SharedWatches}. Its methods are called one at a time, and may block.
 * One that throws ends the subscription.
 */
@FunctionalInterface
public interface Subscriber<T> {
  /** The list as it stands. A subscriber that is slow skips to the latest. */
  void onUpdate(Update<T> update) throws IOException;

  /**
   * Called every 15 seconds, so that a receiver that has gone is noticed while the list is quiet.
   */
  default void onHeartbeat() throws IOException {}

  /**
   * The last call, unless the subscriber has left or has thrown an {@code IOException}.
   *
   * @param failure null if the watch has timed out, or the application is stopping
   */
  default void onEnd(@Nullable RuntimeException failure) {}
}
