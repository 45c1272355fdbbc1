package io.redishot.spring.writebehind;

import io.redishot.Batch;
import io.redishot.Board;
import io.redishot.spring.BatchListener;
import java.util.List;

/** Hands each batch to the application, in the transaction that stores its cursor. */
record ListenerSink(List<BatchListener> listeners, Cursors cursors, int mostRows) implements Sink {
  @Override
  public boolean moveBatch(Board board, String after) {
    Batch batch = board.drain(mostRows, after).orElse(null);
    if (batch == null) {
      return false;
    }
    int rows = batch.counts().size() + batch.states().size();
    cursors.commit(
        board.key(),
        after,
        stored -> {
          if (rows > 0) {
            listeners.forEach(listener -> listener.onBatch(board.key(), batch));
          }
          return new Progress(batch.cursor(), batch.id(), stored.toggles());
        });
    return rows == 0 || rows >= mostRows;
  }
}
