package io.redishot.lettuce;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects a reply of any shape, with strings as bytes and maps as flat lists. */
final class ReplyOutput extends CommandOutput<String, String, @Nullable Object> {
  private final Deque<List<@Nullable Object>> unfinished = new ArrayDeque<>(4);

  ReplyOutput() {
    super(StringCodec.UTF8, null);
  }

  @Override
  public void set(@Nullable ByteBuffer buffer) {
    if (buffer == null) {
      add(null);
      return;
    }
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    add(bytes);
  }

  @Override
  public void set(long integer) {
    add(integer);
  }

  @Override
  public void set(double number) {
    add(number);
  }

  @Override
  public void multi(int count) {
    if (count < 0) {
      add(null);
      return;
    }
    List<@Nullable Object> list = new ArrayList<>(count);
    add(list);
    unfinished.push(list);
  }

  @Override
  public void complete(int depth) {
    if (unfinished.size() > depth) {
      unfinished.pop();
    }
  }

  private void add(@Nullable Object value) {
    if (unfinished.isEmpty()) {
      output = value;
    } else {
      unfinished.peek().add(value);
    }
  }
}
