import { overIORedis, type IORedis, type IORedisCluster } from "./ioredis.js";
import { UNANSWERED } from "./lanes.js";
import { overNodeRedis, type AnyNodeRedis } from "./node-redis.js";
import { inOrder } from "./order.js";
import { FOR_REPLICAS } from "./reads.js";
import { original, type Send, type Transport } from "./transport.js";

export { original, type Argument, type Send, type Transport } from "./transport.js";

/** A client, pool, cluster or sentinel of node-redis, or a `Redis` or `Cluster` of ioredis. */
export type Client = AnyNodeRedis | IORedis | IORedisCluster;

export function transportFor(client: Client, key: string): Transport {
  const route = "callBuffer" in client ? overIORedis(client, key) : overNodeRedis(client, key);
  const { send, lanes } = route;
  if (!lanes) return route;
  const aside: Send = async (command, binary) => {
    const found = lanes(FOR_REPLICAS.has(command[0]));
    const beside = found instanceof Promise ? await found : found;
    const reply = beside ? await beside.send(command, binary) : UNANSWERED;
    return reply === UNANSWERED ? send(command, binary) : reply;
  };
  return { ...route, send: inOrder(original(client), key, send, aside) };
}
