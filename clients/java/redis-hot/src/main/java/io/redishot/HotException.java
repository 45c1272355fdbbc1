package io.redishot;

import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The server refused a command. Nothing changed, unless the code is {@code INTERNAL}. Other
 * failures are the Redis library's.
 */
public final class HotException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The first word of the server's error. */
  public enum Code {
    /** A malformed argument, an unknown name or a size limit. */
    ERR,
    /** The key holds something other than a board. */
    WRONGTYPE,
    /** The board does not exist. */
    NOBOARD,
    /** The event is older than the board's {@code lateness}. */
    LATE,
    /** The server is at {@code maxmemory}. */
    OOM,
    /** A toggle or rating is over the actor's rate limit. */
    LIMITED,
    /** The cursor is behind what the board has let go of. */
    STALE,
    /** A fault in the module interrupted a write, which may have been applied. */
    INTERNAL
  }

  private final Code code;

  HotException(Code code, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** What to branch on. The message is for people, and may be reworded. */
  public Code code() {
    return code;
  }

  static Optional<Code> codeOf(String message) {
    return Stream.of(Code.values()).filter(code -> message.startsWith(code + " ")).findAny();
  }

  /** The refusal that a library's exception stands for, or else that exception. */
  static RuntimeException translate(RuntimeException failure) {
    if (failure instanceof HotException) {
      return failure;
    }
    String message = rootMessage(failure);
    Code code = codeOf(message).orElse(null);
    return code == null ? failure : new HotException(code, message, failure);
  }

  /** The server's own words, if they are the cause, from under the libraries' wrappers. */
  static String rootMessage(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null ? String.valueOf(failure.getMessage()) : rootMessage(cause);
  }
}
