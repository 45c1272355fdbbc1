package io.redishot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.redishot.HotException.Code;
import io.redishot.transport.Command;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One read of a split board. It may take several rounds of commands, all as of one time. */
final class Reading {
  /**
   * A shard's reply to a command with MERGEABLE.
   *
   * @param rule what the shard needs if another one's time is later
   * @param rows what merging needs to know of each row of the reply
   */
  record Answer(long now, String rule, @Nullable String error, List<?> rows, Object reply) {
    static Answer of(List<?> parts) {
      return new Answer(
          Reply.integer(parts.get(0)),
          Reply.text(parts.get(1)),
          Reply.orNull(parts.get(2), Reply::text),
          (List<?>) parts.get(3),
          parts.get(4));
    }
  }

  private final Shards shards;
  private @Nullable Long time;

  Reading(Shards shards) {
    this.shards = shards;
  }

  Collection<Answer> askAll(String name, Arguments words) {
    return ask(shards.boards(), shard -> words.toCommand(name, shard.key())).values();
  }

  /** Sends one round. The first round fixes the time of the shards that it goes to. */
  Map<Board, Answer> ask(List<Board> some, Function<Board, Command> question) {
    Map<Board, Answer> answers = send(some, question);
    if (time == null) {
      long latest = answers.values().stream().mapToLong(Answer::now).max().orElseThrow();
      time = latest;
      List<Board> behind =
          some.stream()
              .filter(
                  it -> answers.get(it).now() < latest && !"none".equals(answers.get(it).rule()))
              .toList();
      shards.ask(
          behind.stream().filter(it -> "tick".equals(answers.get(it).rule())).toList(),
          shard -> shard.tick(Instant.ofEpochMilli(latest)));
      answers.putAll(send(behind, question));
    }
    for (Answer answer : answers.values()) {
      String error = answer.error();
      if (error != null) {
        throw refusal(new HotException(HotException.codeOf(error).orElse(Code.ERR), error, null));
      }
    }
    return answers;
  }

  /** Brings event clocks to the latest among them, for a write that depends on the time. */
  void alignClocks() {
    askAll("HOT.TOP", shards.words().add(0));
  }

  private Map<Board, Answer> send(List<Board> some, Function<Board, Command> question) {
    Map<Board, Answer> answers = new LinkedHashMap<>();
    if (!some.isEmpty()) {
      try {
        var commands = some.stream().map(question).map(this::mergeable).toList();
        var replies = shards.guard().sendAll(commands).iterator();
        some.forEach(shard -> answers.put(shard, Answer.of((List<?>) replies.next().get())));
      } catch (RuntimeException failure) {
        throw refusal(HotException.translate(failure));
      }
    }
    return answers;
  }

  private Command mergeable(Command command) {
    var words = new ArrayList<>(command.arguments());
    words.add("MERGEABLE".getBytes(UTF_8));
    words.add(String.valueOf(time == null ? 0 : time).getBytes(UTF_8));
    // Once the shards are defined, a default board among them has replaced one that was lost.
    if (shards.layout().isChecked(shards.guard().server())) {
      words.add("NOMKBOARD".getBytes(UTF_8));
    }
    return new Command(command.name(), command.key(), words);
  }

  private static RuntimeException refusal(RuntimeException failure) {
    return failure instanceof HotException && failure.getMessage().startsWith("ERR a split board")
        ? new UnsupportedOperationException(failure.getMessage(), failure)
        : failure;
  }
}
