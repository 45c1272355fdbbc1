package io.redishot.transport;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A connection to one server, which never reconnects or resends. */
public interface Link extends AutoCloseable {
  /**
   * Sends a command and waits for its reply, as {@link Transport#send} does.
   *
   * @throws IOException if the connection is lost, or the reply takes too long
   */
  @Nullable Object send(Command command) throws IOException;

  /** Disconnects. Any thread may call this, and it makes a waiting {@link #send} fail. */
  @Override
  void close();
}
