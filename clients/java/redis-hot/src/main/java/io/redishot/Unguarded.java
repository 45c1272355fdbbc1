package io.redishot;

import io.redishot.HotException.Code;
import io.redishot.transport.Transport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The commands that check and restore boards, which do not pass through a {@link Guard}. */
record Unguarded(Transport transport, Encoding encoding, Map<String, Restorable> known) {
  private static final System.Logger LOG = System.getLogger("io.redishot");

  static void warnOfLoss(String key) {
    LOG.log(
        System.Logger.Level.WARNING,
        "The board {0} was lost with its data, and has been defined again",
        key);
  }

  /** The information of each key, or null where the key holds no board. */
  List<@Nullable Info> lookAt(List<String> keys) {
    List<@Nullable Info> infos = new ArrayList<>();
    for (Pending<Info> info : ask(keys, (board, key) -> board.info())) {
      try {
        infos.add(info.get());
      } catch (HotException refusal) {
        if (refusal.code() != Code.NOBOARD && refusal.code() != Code.WRONGTYPE) {
          throw refusal;
        }
        infos.add(null);
      }
    }
    return infos;
  }

  void defineIfLost(Map<String, String> definitionsByKey) {
    ask(definitionsByKey.keySet(), (board, key) -> board.defineIfLost(definitionsByKey.get(key)))
        .forEach(Pending::get);
  }

  <T extends @Nullable Object> List<Pending<T>> ask(
      Collection<String> keys, BiFunction<QueuedBoard, String, Pending<T>> command) {
    var pipeline = new Pipeline(transport, encoding);
    var answers = keys.stream().map(key -> command.apply(pipeline.board(key), key)).toList();
    pipeline.execute();
    return answers;
  }
}
