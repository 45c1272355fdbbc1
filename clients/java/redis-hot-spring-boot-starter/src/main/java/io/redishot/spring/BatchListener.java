package io.redishot.spring;

import io.redishot.Batch;

/**
 * A bean that writes the changes of the boards with {@code write-behind: listener}. It is called in
 * the transaction that stores the board's cursor, so what it writes there is written exactly once.
 */
@FunctionalInterface
public interface BatchListener {
  /**
   * If this throws, the transaction is rolled back, and the batch comes again after a pause.
   *
   * @param key the board's key, or the shard's on a split board
   */
  void onBatch(String key, Batch batch);
}
