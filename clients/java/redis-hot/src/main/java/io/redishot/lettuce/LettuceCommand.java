package io.redishot.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** A command that Lettuce has no method for. */
final class LettuceCommand<K, V> extends Command<K, V, @Nullable Object> {
  private final RedisCodec<K, V> codec;

  LettuceCommand(String name, CommandArgs<K, V> arguments, RedisCodec<K, V> codec) {
    super(new Keyword(name), new ReplyOutput<>(codec), arguments);
    this.codec = codec;
  }

  @Override
  public void encode(ByteBuf buffer) {
    // A command is resent if its reply was cut off, and that part must not stay.
    output = new ReplyOutput<>(codec);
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
