import { overIORedis, type IORedis, type IORedisCluster } from "./ioredis.js";
import { overNodeRedis } from "./node-redis.js";
import type { NodeRedis, NodeRedisCluster, NodeRedisPool } from "./node-redis.js";
import type { Transport } from "./transport.js";

export type { Argument, Send, Transport } from "./transport.js";

/** A client, pool or cluster of node-redis, or a `Redis` or `Cluster` of ioredis. */
export type Client = NodeRedis | NodeRedisPool | NodeRedisCluster | IORedis | IORedisCluster;

export function transportFor(client: Client, key: string): Transport {
  return "callBuffer" in client ? overIORedis(client, key) : overNodeRedis(client, key);
}
