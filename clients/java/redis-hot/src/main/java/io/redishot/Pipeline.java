package io.redishot;

import io.redishot.transport.Command;
import io.redishot.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects commands for any boards, and sends them in one round trip to each server. */
public final class Pipeline {
  private final Transport transport;
  private final Encoding encoding;
  private List<Command> commands = new ArrayList<>();
  private List<Supplier<@Nullable Object>> replies = new ArrayList<>();

  Pipeline(Transport transport, Encoding encoding) {
    this.transport = transport;
    this.encoding = encoding;
  }

  /** A board whose commands go into this pipeline. */
  public QueuedBoard board(String key) {
    return new QueuedBoard(Objects.requireNonNull(key), encoding, this::add);
  }

  /** Sends what has been queued, and waits. A command's error is thrown by its {@link Pending}. */
  public void execute() {
    var sent = commands;
    var received = replies;
    commands = new ArrayList<>();
    replies = new ArrayList<>();
    if (!sent.isEmpty()) {
      received.addAll(transport.sendAll(sent));
    }
  }

  private Supplier<@Nullable Object> add(Command command) {
    int index = commands.size();
    var received = replies;
    commands.add(command);
    return () -> {
      if (received.isEmpty()) {
        throw new IllegalStateException("The pipeline has not been executed");
      }
      return received.get(index).get();
    };
  }
}
