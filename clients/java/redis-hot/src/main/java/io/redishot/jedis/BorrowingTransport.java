package io.redishot.jedis;

import io.redishot.transport.Command;
import io.redishot.transport.Link;
import io.redishot.transport.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.util.Pool;

/** Borrows a {@code Jedis} for each command or pipeline. */
record BorrowingTransport(Supplier<Jedis> source) implements Transport {
  @Override
  public @Nullable Object send(Command command) {
    try (Jedis jedis = source.get()) {
      return jedis.getConnection().executeCommand(encode(command));
    }
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    try (Jedis jedis = source.get();
        Pipeline pipeline = jedis.pipelined()) {
      return commands.stream()
          .<Supplier<@Nullable Object>>map(command -> pipeline.sendCommand(encode(command)))
          .toList();
    }
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    Jedis jedis = JedisLink.opening(this::unpooled);
    return new JedisLink(jedis.getConnection(), BorrowingTransport::encode, patience);
  }

  @Override
  public void refreshSlots() {}

  private Jedis unpooled() throws Exception {
    Jedis jedis = source.get();
    Pool<?> pool = HiddenMembers.poolOf(jedis);
    if (pool == null) {
      return jedis;
    }
    jedis.close();
    return (Jedis) JedisLink.outside(pool);
  }

  private static CommandArguments encode(Command command) {
    return JedisTransport.encode(command, CommandArguments::new);
  }
}
