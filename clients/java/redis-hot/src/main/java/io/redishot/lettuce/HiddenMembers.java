package io.redishot.lettuce;

import io.lettuce.core.ConnectionState;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.models.role.RedisNodeDescription;
import io.lettuce.core.protocol.ConnectionIntent;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;

/** Where a connection leads, which Lettuce knows but does not tell. */
final class HiddenMembers {
  private static final Field DATABASE = field(ConnectionState.class, "db");

  private HiddenMembers() {}

  static int database(StatefulRedisConnectionImpl<?, ?> connection) {
    return (Integer) read(DATABASE, connection.getConnectionState());
  }

  /** What a master-replica connection was opened with: its Sentinels, or else its nodes. */
  static List<RedisURI> addresses(RedisChannelHandler<?, ?> masterReplica) {
    Object provider = provider(masterReplica);
    var first = (RedisURI) read(provider, "initialRedisUri");
    return first.getSentinels().isEmpty()
        ? ((List<?>) read(provider, "knownNodes"))
            .stream().map(node -> ((RedisNodeDescription) node).getUri()).toList()
        : List.of(first);
  }

  @SuppressWarnings("unchecked") // Each command carries its own codec.
  static StatefulConnection<String, String> primary(RedisChannelHandler<?, ?> masterReplica) {
    Object provider = provider(masterReplica);
    try {
      Method method = provider.getClass().getMethod("getConnection", ConnectionIntent.class);
      method.trySetAccessible();
      return (StatefulConnection<String, String>) method.invoke(provider, ConnectionIntent.WRITE);
    } catch (InvocationTargetException wrapper) {
      throw new RedisConnectionException("The primary is out of reach", wrapper);
    } catch (ReflectiveOperationException failure) {
      throw unsupported(failure);
    }
  }

  private static Object provider(RedisChannelHandler<?, ?> masterReplica) {
    return read(masterReplica.getChannelWriter(), "masterReplicaConnectionProvider");
  }

  private static Object read(Object owner, String name) {
    return read(field(owner.getClass(), name), owner);
  }

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException failure) {
      throw unsupported(failure);
    }
  }

  private static Field field(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.trySetAccessible();
      return field;
    } catch (NoSuchFieldException failure) {
      // Under Sentinel, the writer is of an anonymous subclass.
      if (type.isAnonymousClass()) {
        return field(type.getSuperclass(), name);
      }
      throw unsupported(failure);
    }
  }

  private static IllegalStateException unsupported(Exception cause) {
    return new IllegalStateException("This version of Lettuce is not supported", cause);
  }
}
