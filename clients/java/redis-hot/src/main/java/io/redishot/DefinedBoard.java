package io.redishot;

import java.util.List;
import java.util.Map;

/** A board at one key that this client has defined. */
final class DefinedBoard implements Restorable {
  private final String key;
  private volatile String definition;

  DefinedBoard(String key, String definition) {
    this.key = key;
    this.definition = definition;
  }

  /** As {@link #restore}, for a board that may be new, and so missing without having been lost. */
  static void defineIfLost(Unguarded server, String key, String definition) {
    Restorable board = server.known().get(key);
    if (board == null) {
      if (server.lookAt(List.of(key)).get(0) == null) {
        server.defineIfLost(Map.of(key, definition));
      }
      board = server.known().computeIfAbsent(key, unused -> new DefinedBoard(key, definition));
    }
    board.restore(server);
  }

  @Override
  public void restore(Unguarded server) {
    Info info = server.lookAt(List.of(key)).get(0);
    if (info != null && info.defined()) {
      // The server may have kept a higher version, or a time zone that was left out.
      definition = info.definition().text();
    } else {
      server.defineIfLost(Map.of(key, definition));
      Unguarded.warnOfLoss(key);
    }
  }
}
