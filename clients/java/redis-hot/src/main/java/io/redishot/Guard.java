package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.HotException.Code;
import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a write from creating a default board in place of one that was lost. A board that this
 * client has defined refuses the write instead. It is then restored, and the write is sent again.
 *
 * @param layout that of the split board to which the commands belong, if they do
 */
record Guard(Unguarded server, @Nullable Layout layout) implements Transport {
  private static final byte[] NOMKBOARD = "NOMKBOARD".getBytes(UTF_8);
  private static final byte[] DRYRUN = "DRYRUN".getBytes(UTF_8);
  private static final Set<String> TAKE_NOMKBOARD =
      Set.of(
          "HOT.VIEW",
          "HOT.LIKE",
          "HOT.UNLIKE",
          "HOT.RATE",
          "HOT.ADD",
          "HOT.UNDO",
          "HOT.MADD",
          "HOT.SET");

  /** These create a default board whatever they are told, so the board is checked after them. */
  private static final Set<String> ALWAYS_CREATE = Set.of("HOT.HIDE", "HOT.BLOCK");

  /** A default board has no drain, so it answers these with ERR. */
  private static final Set<String> NEED_DRAIN = Set.of("HOT.DRAIN", "HOT.ACK");

  @Override
  public @Nullable Object send(Command command) {
    prepare(command);
    Command sent = guarded(command);
    Object reply;
    try {
      reply = server.transport().send(sent);
    } catch (RuntimeException failure) {
      if (!showsLoss(command, failure)) {
        throw failure;
      }
      restore(command);
      return server.transport().send(sent);
    }
    if (noteSuccess(command)) {
      tryToRestore(server.known().get(command.key()));
    }
    return reply;
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    commands.forEach(this::prepare);
    var replies = new ArrayList<>(sendGuarded(commands));
    Map<String, List<Integer>> refusedByKey = new LinkedHashMap<>();
    for (int index = 0; index < commands.size(); index++) {
      Command command = commands.get(index);
      try {
        replies.get(index).get();
        if (noteSuccess(command)) {
          refusedByKey.putIfAbsent(command.key(), new ArrayList<>());
        }
      } catch (RuntimeException failure) {
        if (showsLoss(command, failure)) {
          refusedByKey.computeIfAbsent(command.key(), key -> new ArrayList<>()).add(index);
        }
      }
    }
    Map<Restorable, List<Integer>> refusedByBoard = new LinkedHashMap<>();
    refusedByKey.forEach(
        (key, refused) ->
            refusedByBoard
                .computeIfAbsent(server.known().get(key), board -> new ArrayList<>())
                .addAll(refused));
    refusedByBoard.forEach((board, refused) -> resend(board, refused, commands, replies));
    return replies;
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    return server.transport().connect(key, patience);
  }

  @Override
  public void refreshSlots() throws IOException {
    server.transport().refreshSlots();
  }

  boolean showsLoss(Command command, RuntimeException failure) {
    Code code = HotException.codeOf(HotException.rootMessage(failure)).orElse(null);
    return (code == Code.NOBOARD || code == Code.ERR && NEED_DRAIN.contains(command.name()))
        && !showsBoardAsItIs(command)
        && server.known().containsKey(command.key());
  }

  void restore(Command command) {
    server.known().get(command.key()).restore(server);
  }

  private void prepare(Command command) {
    if (layout != null && !showsBoardAsItIs(command) && !layout.isChecked(server)) {
      String name = command.name();
      layout.open(server, TAKE_NOMKBOARD.contains(name) || ALWAYS_CREATE.contains(name));
    }
  }

  private Command guarded(Command command) {
    if (!TAKE_NOMKBOARD.contains(command.name()) || !server.known().containsKey(command.key())) {
      return command;
    }
    var arguments = new ArrayList<>(command.arguments());
    arguments.add(NOMKBOARD);
    return new Command(command.name(), command.key(), arguments);
  }

  private List<Supplier<@Nullable Object>> sendGuarded(List<Command> commands) {
    return server.transport().sendAll(commands.stream().map(this::guarded).toList());
  }

  /** Remembers a definition, and returns true if the command's board must now be checked. */
  private boolean noteSuccess(Command command) {
    List<byte[]> words = command.arguments();
    if (command.name().equals("HOT.DEFINE")
        && !Arrays.equals(words.get(words.size() - 1), DRYRUN)) {
      var board = new DefinedBoard(command.key(), new String(words.get(0), UTF_8));
      server.known().put(command.key(), board);
      return true;
    }
    return ALWAYS_CREATE.contains(command.name()) && server.known().containsKey(command.key());
  }

  private void resend(
      Restorable board,
      List<Integer> refused,
      List<Command> commands,
      List<Supplier<@Nullable Object>> replies) {
    RuntimeException failure = tryToRestore(board);
    if (failure != null) {
      Supplier<@Nullable Object> failing =
          () -> {
            throw failure;
          };
      refused.forEach(index -> replies.set(index, failing));
    } else if (!refused.isEmpty()) {
      var answers = sendGuarded(refused.stream().map(commands::get).toList()).iterator();
      refused.forEach(index -> replies.set(index, answers.next()));
    }
  }

  /** The failure is returned, because a command that has been applied must not throw it. */
  private @Nullable RuntimeException tryToRestore(Restorable board) {
    try {
      board.restore(server);
      return null;
    } catch (RuntimeException failure) {
      return failure;
    }
  }

  private static boolean showsBoardAsItIs(Command command) {
    return command.name().equals("HOT.INFO");
  }
}
