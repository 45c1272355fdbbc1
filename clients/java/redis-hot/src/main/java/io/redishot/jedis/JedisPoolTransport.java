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
record JedisPoolTransport(Pool<Jedis> pool) implements Transport {
  @Override
  public @Nullable Object send(Command command) {
    try (Jedis jedis = pool.getResource()) {
      return jedis.getConnection().executeCommand(encode(command));
    }
  }

  @Override
  public List<Supplier<@Nullable Object>> sendAll(List<Command> commands) {
    try (Jedis jedis = pool.getResource();
        Pipeline pipeline = jedis.pipelined()) {
      return commands.stream()
          .<Supplier<@Nullable Object>>map(command -> pipeline.sendCommand(encode(command)))
          .toList();
    }
  }

  @Override
  public Link connect(String key, Duration patience) throws IOException {
    return new JedisLink(
        JedisLink.outside(pool).getConnection(), JedisPoolTransport::encode, patience);
  }

  @Override
  public void refreshSlots() {}

  private static CommandArguments encode(Command command) {
    return JedisTransport.encode(command, CommandArguments::new);
  }
}
