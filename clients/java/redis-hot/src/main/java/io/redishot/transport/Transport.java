package io.redishot.transport;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands through a Redis library, and throws that library's exceptions.
 *
 * <p>A reply is null, a {@code byte[]}, a {@code Long}, a {@code Double} or a {@code List} of
 * replies. A map is a list, of either {@code Map.Entry} or alternating names and values.
 */
public interface Transport {
  /** Sends a command and waits for its reply. */
  @Nullable Object send(Command command);

  /** Sends commands together and waits for all. Each supplier returns a reply or throws. */
  List<Supplier<@Nullable Object>> sendAll(List<Command> commands);

  /**
   * Opens a new connection to the primary that holds the key.
   *
   * @param patience how long it waits for a reply, whatever the library's own timeout is
   * @throws IOException if the server is out of reach
   */
  Link connect(String key, Duration patience) throws IOException;

  /** Reads a cluster's slot map again. Does nothing on a single server. */
  void refreshSlots() throws IOException;
}
