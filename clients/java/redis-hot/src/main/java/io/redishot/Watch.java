package io.redishot;

import io.redishot.Options.Option;
import io.redishot.Options.Word;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The loop over HOT.BTOP. */
final class Watch<T> {
  private static final Duration DEFAULT_POLL = Duration.ofSeconds(10);

  private final Line line;
  private final QueuedBoard board;
  private final Form<T> form;
  private final int count;
  private final Word[] options;
  private final long pollMillis;
  private final long timeoutMillis;
  private final Object topic;
  private String etag;

  Watch(Guard guard, Encoding encoding, String key, Form<T> form, int count, Option[] options) {
    Duration poll = Word.valueOf(options, "poll", Duration.class).orElse(DEFAULT_POLL);
    this.line = new Line(guard, key, poll.multipliedBy(2));
    this.board = QueuedBoard.direct(key, encoding, line::send);
    this.form = form;
    this.count = count;
    this.options =
        Stream.of(Word.with(options)).map(it -> it.written(encoding)).toArray(Word[]::new);
    this.topic =
        List.of(guard.server().transport(), encoding, key, form, count, List.of(this.options));
    this.pollMillis = poll.toMillis();
    this.timeoutMillis =
        Word.valueOf(options, "timeout", Duration.class)
            .map(Duration::toMillis)
            .orElse(Long.MAX_VALUE);
    this.etag = Word.valueOf(options, "etag", String.class).orElse("0");
  }

  Subscription<Update<T>> subscription() {
    return new Subscription<>(line, topic, this::next);
  }

  private Optional<Update<T>> next() {
    long start = System.nanoTime();
    long left = timeoutMillis;
    do {
      // To the server, 0 is for ever.
      Optional<Update<T>> update = poll(Math.max(1, Math.min(pollMillis, left)));
      if (update.isPresent()) {
        etag = update.get().etag();
        return update;
      }
      left = timeoutMillis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
    } while (left > 0 && !line.isClosed());
    return Optional.empty();
  }

  private Optional<Update<T>> poll(long waitMillis) {
    try {
      return board.btop(form, etag, waitMillis, count, options).get();
    } catch (Line.Interruption e) {
      return Optional.empty();
    }
  }
}
