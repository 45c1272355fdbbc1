package io.redishot.transport;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A command, ready for the wire.
 *
 * @param key the first argument, to which the library applies its prefix and routing
 * @param arguments those after the key
 */
public record Command(String name, @Nullable String key, List<byte[]> arguments) {
  private static final Set<String> READS =
      Set.of(
          "HOT.TOP",
          "HOT.GET",
          "HOT.MGET",
          "HOT.CARD",
          "HOT.GROUPS",
          "HOT.EXPLAIN",
          "HOT.HISTORY",
          "HOT.TOTALS",
          "HOT.ITEMS",
          "HOT.ACTORS");

  /** Whether any replica can answer. A cursor belongs to one server, and so does HOT.INFO. */
  public boolean isForReplicas() {
    return READS.contains(name);
  }

  /** Whether the server may make it wait for its list, and all that follows on its connection. */
  public boolean mayWait() {
    return isForReplicas() || "HOT.EXPORT".equals(name);
  }
}
