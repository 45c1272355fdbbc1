package io.redishot.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** A command that Lettuce has no method for. */
final class LettuceCommand extends Command<String, String, @Nullable Object> {
  LettuceCommand(io.redishot.transport.Command command) {
    // With no output yet, Lettuce would not wait for the reply.
    super(new Keyword(command.name()), new ReplyOutput(), new CommandArgs<>(StringCodec.UTF8));
    if (command.key() != null) {
      args.addKey(command.key());
    }
    for (byte[] argument : command.arguments()) {
      args.add(argument);
    }
  }

  @Override
  public void encode(ByteBuf buffer) {
    // A command is resent if its reply was cut off, and that part must not stay.
    output = new ReplyOutput();
    super.encode(buffer);
  }

  private record Keyword(String word) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return word.getBytes(US_ASCII);
    }

    @Override
    public String toString() {
      return word;
    }
  }
}
