package io.redishot.jedis;

import java.io.Closeable;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObjects;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Response;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.providers.ConnectionProvider;
import redis.clients.jedis.util.Pool;

/** What Jedis does not offer to the user of a client, or not in the same way in every version. */
final class HiddenMembers {
  private static final Field PROVIDER;
  private static final Field COMMAND_OBJECTS;
  private static final Field POOL_OF_CONNECTION;
  private static final Field POOL_OF_JEDIS;
  private static final Method COMMAND_ARGUMENTS;
  private static final Method PIPELINED;
  private static final Method QUEUE;

  static {
    try {
      PROVIDER = UnifiedJedis.class.getDeclaredField("provider");
      COMMAND_OBJECTS = UnifiedJedis.class.getDeclaredField("commandObjects");
      POOL_OF_CONNECTION = Connection.class.getDeclaredField("memberOf");
      POOL_OF_JEDIS = Jedis.class.getDeclaredField("dataSource");
      COMMAND_ARGUMENTS =
          CommandObjects.class.getDeclaredMethod("commandArguments", ProtocolCommand.class);
      PIPELINED = UnifiedJedis.class.getMethod("pipelined");
      QUEUE = PIPELINED.getReturnType().getMethod("sendCommand", CommandArguments.class);
      AccessibleObject.setAccessible(
          new AccessibleObject[] {
            PROVIDER, COMMAND_OBJECTS, POOL_OF_CONNECTION, POOL_OF_JEDIS, COMMAND_ARGUMENTS
          },
          true);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("This version of Jedis is not supported", e);
    }
  }

  private interface Access {
    Object get() throws ReflectiveOperationException;
  }

  private HiddenMembers() {}

  static ConnectionProvider provider(UnifiedJedis jedis) {
    return (ConnectionProvider) reach(() -> PROVIDER.get(jedis));
  }

  static Pool<?> poolOf(Connection connection) {
    return (Pool<?>) reach(() -> POOL_OF_CONNECTION.get(connection));
  }

  static @Nullable Pool<?> poolOf(Jedis jedis) {
    return (Pool<?>) reach(() -> POOL_OF_JEDIS.get(jedis));
  }

  /** Unlike {@code new CommandArguments}, these have the key prefix, and suit an older cluster. */
  static CommandArguments commandArguments(UnifiedJedis jedis, ProtocolCommand command) {
    return (CommandArguments)
        reach(() -> COMMAND_ARGUMENTS.invoke(COMMAND_OBJECTS.get(jedis), command));
  }

  /** A pipeline's class depends on the version. */
  static Closeable pipelined(UnifiedJedis jedis) {
    return (Closeable) reach(() -> PIPELINED.invoke(jedis));
  }

  static Response<?> queue(Closeable pipeline, CommandArguments command) {
    return (Response<?>) reach(() -> QUEUE.invoke(pipeline, command));
  }

  private static Object reach(Access access) {
    try {
      return access.get();
    } catch (ReflectiveOperationException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    }
  }
}
