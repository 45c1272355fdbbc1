package io.redishot.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.masterreplica.MasterReplica;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import io.redishot.transport.Command;
import io.redishot.transport.Link;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Opens further connections that lead where the user's own does. */
record Twins(AbstractRedisClient client, StatefulConnection<String, String> model) {
  private static final Command CLIENT_INFO =
      new Command("CLIENT", null, List.of("INFO".getBytes(UTF_8)));

  /** One that chooses its server and reconnects as the model does. */
  StatefulConnection<String, String> forReads() {
    if (model instanceof StatefulRedisClusterConnection<?, ?> shared) {
      var twin = ((RedisClusterClient) client).connect();
      if (shared.getReadFrom() != null) {
        twin.setReadFrom(shared.getReadFrom());
      }
      return twin;
    }
    if (model instanceof StatefulRedisMasterReplicaConnection<?, ?> shared) {
      var twin = masterReplica();
      if (shared.getReadFrom() != null) {
        twin.setReadFrom(shared.getReadFrom());
      }
      return twin;
    }
    // The model may have been opened with another URI than the client's.
    List<String> wanted = serverAndUser(model);
    return orClose(
        single(),
        twin -> {
          if (!serverAndUser(twin).equals(wanted)) {
            throw new IllegalStateException("The RedisClient's URI is not that of the connection");
          }
          return twin;
        });
  }

  Link toPrimary(String key, Duration patience) {
    if (client instanceof RedisClusterClient cluster) {
      int slot = SlotHash.getSlot(key.getBytes(UTF_8));
      RedisClusterNode primary = cluster.getPartitions().getMasterBySlot(slot);
      if (primary == null) {
        throw new RedisConnectionException("No node serves slot " + slot);
      }
      return orClose(
          cluster.connect(),
          nodes -> new LettuceLink(nodes.getConnection(primary.getNodeId()), nodes, patience));
    }
    if (model instanceof StatefulRedisMasterReplicaConnection) {
      return orClose(
          masterReplica(),
          nodes ->
              new LettuceLink(
                  HiddenMembers.primary((RedisChannelHandler<?, ?>) nodes), nodes, patience));
    }
    var server = single();
    return new LettuceLink(server, server, patience);
  }

  /** The one that the model has now, or -1 if it has no {@code select}. */
  int database() {
    return model instanceof StatefulRedisConnectionImpl<?, ?> single
            && !(model instanceof StatefulRedisMasterReplicaConnection)
        ? HiddenMembers.database(single)
        : -1;
  }

  private StatefulRedisConnection<String, String> single() {
    int database = database();
    return orClose(
        ((RedisClient) client).connect(),
        twin -> {
          if (database >= 0 && database != new Twins(client, twin).database()) {
            twin.sync().select(database);
          }
          return twin;
        });
  }

  private StatefulRedisMasterReplicaConnection<String, String> masterReplica() {
    var addresses = HiddenMembers.addresses((RedisChannelHandler<?, ?>) model);
    return MasterReplica.connect((RedisClient) client, StringCodec.UTF8, addresses);
  }

  private List<String> serverAndUser(StatefulConnection<String, String> connection) {
    var info = (byte[]) LettuceTransport.sendOn(connection, CLIENT_INFO, model.getTimeout());
    return Stream.of(new String(info, UTF_8).split("\\s"))
        .filter(field -> field.startsWith("laddr=") || field.startsWith("user="))
        .toList();
  }

  private static <C extends StatefulConnection<?, ?>, T> T orClose(
      C connection, Function<C, T> use) {
    try {
      return use.apply(connection);
    } catch (RuntimeException failure) {
      connection.closeAsync();
      throw failure;
    }
  }
}
