import { promisify } from "node:util";
import { slotOf } from "./slot.js";
import { open, prefixed } from "./transport.js";
import type { Argument, Connectable, Send, Transport } from "./transport.js";

// These name only what is used, so that the declarations need no particular ioredis, or any.

interface Caller {
  options: { keyPrefix?: Argument | undefined; enableAutoPipelining?: boolean | undefined };
  sendCommand(command: { getKeys(): Argument[] }): unknown;
  call: (name: string, args: Argument[]) => Promise<unknown>;
  callBuffer: (name: string, args: Argument[]) => Promise<unknown>;
}

export interface IORedis extends Caller, Connectable {
  options: Caller["options"] & { host?: string | undefined; port?: number | undefined };
  /** The state of its connection, with the database that a `select` has chosen. */
  condition?: { select: number } | null;
  duplicate(overrides: object): IORedis;
  disconnect(): void;
}

export interface IORedisCluster extends Caller, Connectable {
  status: string;
  slots: string[][];
  nodes(): IORedis[];
  refreshSlotsCache(callback: (error?: Error | null) => void): void;
}

export function overIORedis(client: IORedis | IORedisCluster, name: string): Transport {
  const key = prefixed(client.options.keyPrefix, name);
  if (!("nodes" in client)) {
    const caller = client.options.enableAutoPipelining ? routed(client, key) : client;
    return { key, send: sender(caller), connect: (signal) => connectLike(client, signal) };
  }
  return {
    key,
    send: sender(routed(client, key)),
    connect: async (signal) => connectLike(await findPrimary(client, key), signal),
  };
}

function sender(caller: Caller): Send {
  return ([name, ...args], binary) =>
    binary ? caller.callBuffer(name, args) : caller.call(name, args);
}

/**
 * A stand-in for the client that tells each command its key. ioredis knows the keys of built-in
 * commands only, and a cluster would send these to a random node. The commands bypass an automatic
 * pipeline, which puts them out of reach, and in some versions drops the name from a `callBuffer`.
 */
function routed(client: Caller, key: Argument): Caller {
  const getKeys = () => [key];
  return {
    options: { ...client.options, enableAutoPipelining: false },
    call: client.call,
    callBuffer: client.callBuffer,
    sendCommand: (command: object) => client.sendCommand(Object.assign(command, { getKeys })),
  };
}

async function findPrimary(cluster: IORedisCluster, key: Argument): Promise<IORedis> {
  // Under lazyConnect it has no nodes to ask yet.
  if (cluster.status === "wait") await cluster.connect();
  await promisify(cluster.refreshSlotsCache.bind(cluster))();
  const address = cluster.slots[slotOf(key)]?.[0];
  const primary = cluster
    .nodes()
    .find(({ options }) => [options.host, options.port].join(":") === address);
  if (!primary) throw new Error("No node serves the board's slot");
  return primary;
}

async function connectLike(client: IORedis, signal: AbortSignal): Promise<Send> {
  signal.throwIfAborted();
  const own = client.duplicate({
    ...(client.condition && { db: client.condition.select }),
    lazyConnect: true,
    enableAutoPipelining: false,
    retryStrategy: null,
    reconnectOnError: null,
    commandTimeout: undefined,
    socketTimeout: undefined,
    disconnectTimeout: 0,
    // A handoff would swap the connection between a DRAIN and its ACK.
    maintNotifications: "disabled",
  });
  signal.addEventListener("abort", () => {
    own.disconnect();
  });
  await open(own);
  return sender(own);
}
