package io.redishot.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** A command that Lettuce has no method for. */
final class LettuceCommand extends Command<String, String, @Nullable Object> {
  private final boolean isForReplicas;
  private volatile @Nullable Thread router;

  LettuceCommand(io.redishot.transport.Command command) {
    // With no output yet, Lettuce would not wait for the reply.
    super(new Keyword(command.name()), new ReplyOutput(), new CommandArgs<>(StringCodec.UTF8));
    isForReplicas = command.isForReplicas();
    if (command.key() != null) {
      args.addKey(command.key());
    }
    for (byte[] argument : command.arguments()) {
      args.add(argument);
    }
  }

  /** Names the thread in which Lettuce is choosing the command's server, or null after that. */
  void setRouter(@Nullable Thread thread) {
    router = thread;
  }

  /**
   * Lettuce sends only the commands in its own table to replicas, so a read passes for one of those
   * while it is routed. What is sent, traced and measured keeps the real name.
   */
  @Override
  public ProtocolKeyword getType() {
    return isForReplicas && Thread.currentThread().equals(router)
        ? CommandType.ZREVRANGE
        : super.getType();
  }

  @Override
  public void encode(ByteBuf buffer) {
    // A command is resent if its reply was cut off, and that part must not stay.
    output = new ReplyOutput();
    super.encode(buffer);
  }

  private record Keyword(String name) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return name.getBytes(US_ASCII);
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
