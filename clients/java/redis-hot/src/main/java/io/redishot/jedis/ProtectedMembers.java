package io.redishot.jedis;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.CommandObjects;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.commands.ProtocolCommand;
import redis.clients.jedis.providers.ConnectionProvider;

/** What Jedis offers only to subclasses, which a client that the user has built cannot be. */
final class ProtectedMembers {
  private static final Field PROVIDER;
  private static final Field COMMAND_OBJECTS;
  private static final Method COMMAND_ARGUMENTS;

  static {
    try {
      PROVIDER = UnifiedJedis.class.getDeclaredField("provider");
      COMMAND_OBJECTS = UnifiedJedis.class.getDeclaredField("commandObjects");
      COMMAND_ARGUMENTS =
          CommandObjects.class.getDeclaredMethod("commandArguments", ProtocolCommand.class);
      AccessibleObject.setAccessible(
          new AccessibleObject[] {PROVIDER, COMMAND_OBJECTS, COMMAND_ARGUMENTS}, true);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("This version of Jedis is not supported", e);
    }
  }

  private ProtectedMembers() {}

  static ConnectionProvider provider(UnifiedJedis jedis) {
    try {
      return (ConnectionProvider) PROVIDER.get(jedis);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Unlike {@code new CommandArguments}, these have the key prefix, and suit a Jedis 7 cluster. */
  static CommandArguments commandArguments(UnifiedJedis jedis, ProtocolCommand command) {
    try {
      return (CommandArguments) COMMAND_ARGUMENTS.invoke(COMMAND_OBJECTS.get(jedis), command);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
