package io.redishot;

import io.redishot.transport.Transport;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;

/** What is remembered of a board, so that it can be defined again after a loss. */
interface Restorable {
  /** A value must not hold its transport, or the entry would never be collected. */
  Map<Transport, Map<String, Restorable>> BY_TRANSPORT =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** The boards by key, which every {@link RedisHot} on this transport shares. */
  static Map<String, Restorable> knownTo(Transport transport) {
    return BY_TRANSPORT.computeIfAbsent(transport, unused -> new ConcurrentHashMap<>());
  }

  /** Defines the board again if it is lost, and otherwise notes its present definition. */
  void restore(Unguarded server);
}
