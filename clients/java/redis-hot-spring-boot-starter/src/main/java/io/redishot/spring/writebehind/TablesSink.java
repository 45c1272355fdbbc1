package io.redishot.spring.writebehind;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.Board;
import io.redishot.HotException;
import io.redishot.Info;
import io.redishot.transport.Command;
import io.redishot.transport.Transport;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** Writes each batch into {@code hot_counts} and {@code hot_states}. */
record TablesSink(Transport transport, Database database, Cursors cursors, int mostRows)
    implements Sink {
  /** A default board that took the place of a lost one has no drain, and so answers with ERR. */
  private static final Pattern MAY_BE_LOST = Pattern.compile("(NOBOARD|ERR) ");

  /** No batch has this id, since an id is never below the server's time. */
  private static final long NO_BATCH = 1;

  /** Counts the totals of the board's toggles from their states, unless that has been done. */
  @Override
  public void prepare(Board board) {
    Set<String> toggles =
        ((Map<?, ?>) restoredInfo(board).definition().at("signals"))
            .entrySet().stream()
                .filter(signal -> "toggle".equals(((Map<?, ?>) signal.getValue()).get("kind")))
                .map(signal -> (String) signal.getKey())
                .collect(Collectors.toSet());
    String key = board.key();
    for (Progress seen = cursors.read(key);
        !seen.toggles().containsAll(toggles);
        seen = cursors.read(key)) {
      cursors.commit(
          key,
          seen.cursor(),
          stored ->
              new Progress(stored.cursor(), stored.batch(), adopt(key, stored, toggles.stream())));
    }
  }

  @Override
  public boolean moveBatch(Board board, String after) {
    Object reply;
    try {
      reply = drain(board, after);
    } catch (RuntimeException failure) {
      String cause = NestedExceptionUtils.getMostSpecificCause(failure).getMessage();
      if (cause == null || !MAY_BE_LOST.matcher(cause).lookingAt()) {
        throw failure;
      }
      prepare(board);
      reply = drain(board, after);
    }
    if (reply == null) {
      return false;
    }
    TablesBatch batch = TablesBatch.of(reply);
    cursors.commit(board.key(), after, stored -> write(board.key(), stored, batch));
    return batch.pending() > 0;
  }

  private @Nullable Object drain(Board board, String after) {
    var words = Stream.of("AFTER", after, "COUNT", String.valueOf(mostRows), "TABLES");
    return transport.send(
        new Command("HOT.DRAIN", board.key(), words.map(it -> it.getBytes(UTF_8)).toList()));
  }

  /** The board's information, after the client has had the chance to restore a lost board. */
  private static Info restoredInfo(Board board) {
    try {
      Info info = board.info();
      if (info.defined()) {
        return info;
      }
    } catch (HotException refusal) {
      if (refusal.code() != HotException.Code.NOBOARD) {
        throw refusal;
      }
    }
    // The client restores nothing for HOT.INFO, and never sees the TABLES form of HOT.DRAIN. It
    // does restore a board for this command, which acknowledges nothing.
    board.ack(NO_BATCH);
    return board.info();
  }

  private Progress write(String board, Progress stored, TablesBatch batch) {
    database.dialect().lookupSettings().forEach(database.jdbc()::execute);
    Stream<String> switchedOn =
        batch.states().entrySet().stream()
            .filter(it -> States.State.ON.equals(it.getValue()))
            .map(it -> it.getKey().of().signal());
    Set<String> toggles = adopt(board, stored, switchedOn);
    List<Counts.Change> changes = new ArrayList<>(batch.counts());
    new States(database, board)
        .write(batch.states()).stream()
            .filter(it -> toggles.contains(it.key().signal()))
            .forEach(changes::add);
    new Counts(database, board).write(changes);
    // A toggle may have been redefined as a count, whose total no longer follows from the states.
    batch.counts().forEach(change -> toggles.remove(change.key().signal()));
    return new Progress(batch.cursor(), batch.id(), toggles);
  }

  /** Recounts the toggles that are new to the tables, and gives all that they now have. */
  private Set<String> adopt(String board, Progress stored, Stream<String> toggles) {
    Set<String> all = new HashSet<>(stored.toggles());
    toggles.filter(all::add).forEach(new Counts(database, board)::recountToggle);
    return all;
  }
}
