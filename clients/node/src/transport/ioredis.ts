import { promisify } from "node:util";
import { Lanes, type Twin } from "./lanes.js";
import { FOR_REPLICAS } from "./reads.js";
import { slotOf } from "./slot.js";
import { open, prefixed } from "./transport.js";
import type { Argument, Connectable, Route, Send } from "./transport.js";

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
  status: string;
  stream?: { unref(): unknown };
  on(event: string, listener: (error: Error) => void): unknown;
  duplicate(overrides: object): IORedis;
  disconnect(): void;
}

export interface IORedisCluster extends Caller, Connectable {
  options: Caller["options"] & { scaleReads?: unknown };
  status: string;
  slots: string[][];
  nodes(): IORedis[];
  refreshSlotsCache(callback: (error?: Error | null) => void): void;
}

export function overIORedis(client: IORedis | IORedisCluster, name: string): Route {
  const key = prefixed(client.options.keyPrefix, name);
  if (!("nodes" in client)) {
    const caller = client.options.enableAutoPipelining ? routed(client, key) : client;
    return {
      key,
      send: sender(caller),
      connect: (signal) => connectForStream(client, signal),
      lanes: () => lanesBeside(client),
    };
  }
  const [write, read] = [sender(routed(client, key)), sender(routed(client, key, true))];
  const slot = slotOf(key);
  return {
    key,
    send: (command, binary) => (FOR_REPLICAS.has(command[0]) ? read : write)(command, binary),
    connect: async (signal) => connectForStream(await findPrimary(client, slot), signal),
    lanes: (mayUseReplica) => {
      const node = client.status === "ready" && nodeForRead(client, slot, mayUseReplica);
      return node ? lanesBeside(node) : undefined;
    },
  };
}

function sender(caller: Caller): Send {
  return ([name, ...args], binary) =>
    binary ? caller.callBuffer(name, args) : caller.call(name, args);
}

/**
 * A stand-in for the client that tells each command its key and kind. ioredis knows those of
 * built-in commands only, and a cluster would send these to a random node. The commands bypass an
 * automatic pipeline, which puts them out of reach, and in some versions drops the name from a
 * `callBuffer`.
 */
function routed(client: Caller, key: Argument, isReadOnly = false): Caller {
  const getKeys = () => [key];
  return {
    options: { ...client.options, enableAutoPipelining: false },
    call: client.call,
    callBuffer: client.callBuffer,
    sendCommand: (command: object) =>
      client.sendCommand(Object.assign(command, { getKeys, isReadOnly })),
  };
}

/** The primary comes first. */
function nodesOf(cluster: IORedisCluster, slot: number): (IORedis | undefined)[] {
  const nodes = cluster.nodes();
  return (cluster.slots[slot] ?? []).map((address) =>
    nodes.find(({ options }) => [options.host, options.port].join(":") === address),
  );
}

/** Chooses as the cluster does for its own commands. */
function nodeForRead(cluster: IORedisCluster, slot: number, mayUseReplica: boolean) {
  const nodes = nodesOf(cluster, slot);
  const rule = mayUseReplica ? cluster.options.scaleReads : "master";
  let allowed: typeof nodes = [];
  if (rule === "all") allowed = nodes;
  else if (rule === "slave") allowed = nodes.slice(1);
  else if (typeof rule === "function") {
    const command = { name: "hot.top", args: [], isReadOnly: true, getSlot: () => slot };
    allowed = [Reflect.apply(rule, undefined, [nodes, command]) as IORedis | IORedis[]].flat();
  }
  return allowed[Math.floor(Math.random() * allowed.length)] ?? nodes[0];
}

async function findPrimary(cluster: IORedisCluster, slot: number): Promise<IORedis> {
  // Under lazyConnect it has no nodes to ask yet.
  if (cluster.status === "wait") await cluster.connect();
  await promisify(cluster.refreshSlotsCache.bind(cluster))();
  const [primary] = nodesOf(cluster, slot);
  if (!primary) throw new Error("No node serves the board's slot");
  return primary;
}

const lanesByClient = new WeakMap<IORedis, Lanes>();

function lanesBeside(client: IORedis): Lanes | undefined {
  if (client.status === "end") return undefined;
  let lanes = lanesByClient.get(client);
  if (!lanes) {
    lanesByClient.set(client, (lanes = new Lanes((signal) => openTwin(client, signal))));
    for (const event of ["close", "end", "select"]) client.on(event, lanes.retireAll);
  }
  return lanes;
}

async function openTwin(client: IORedis, signal: AbortSignal): Promise<Twin> {
  const own = await connectLike(client, {}, signal);
  own.stream?.unref();
  return { send: sender(own), isOpen: () => own.status === "ready" };
}

async function connectForStream(client: IORedis, signal: AbortSignal): Promise<Send> {
  const patience = { commandTimeout: undefined, socketTimeout: undefined };
  return sender(await connectLike(client, patience, signal));
}

async function connectLike(client: IORedis, overrides: object, signal: AbortSignal) {
  signal.throwIfAborted();
  const own = client.duplicate({
    ...(client.condition && { db: client.condition.select }),
    ...overrides,
    lazyConnect: true,
    enableAutoPipelining: false,
    retryStrategy: null,
    sentinelRetryStrategy: null,
    reconnectOnError: null,
    disconnectTimeout: 0,
    // A handoff would swap the connection between a DRAIN and its ACK.
    maintNotifications: "disabled",
  });
  signal.addEventListener("abort", () => {
    own.disconnect();
  });
  await open(own);
  return own;
}
