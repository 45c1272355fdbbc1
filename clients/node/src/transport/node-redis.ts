import { Lanes, type Twin } from "./lanes.js";
import { FOR_REPLICAS } from "./reads.js";
import { slotOf } from "./slot.js";
import { open, original, prefixed } from "./transport.js";
import type { Argument, Connectable, Route, Send } from "./transport.js";

// These name only what is used, so that the declarations need no particular node-redis, or any.

interface Settings {
  socket?: object | undefined;
}

interface Database {
  database?: number;
  /** A URL would override the database, and the client's options already have its other parts. */
  url?: undefined;
}

interface Base extends Connectable {
  /** The `keyPrefix` of version 6, which a pool has under no other name. */
  readonly _keyPrefix?: Argument | undefined;
  readonly isOpen: boolean;
  destroy(): void;
}

export interface NodeRedis extends Base {
  readonly options: Settings | undefined;
  sendCommand(args: Argument[], options: object): Promise<unknown>;
  withTypeMapping(mapping: object): Pick<NodeRedis, "sendCommand">;
  duplicate(overrides: object): NodeRedis;
  readonly isReady: boolean;
  on(event: string, listener: (error: Error) => void): unknown;
  unref(): void;
}

export interface NodeRedisPool extends Base {
  sendCommand(args: Argument[], options: object): Promise<unknown>;
  withTypeMapping(mapping: object): Pick<NodeRedis, "sendCommand">;
  execute(task: (client: NodeRedis) => NodeRedis): Promise<NodeRedis>;
}

interface ClusterNode {
  client?: NodeRedis | undefined;
}

export interface NodeRedisCluster extends Base {
  readonly _options: { rootNodes: Settings[]; defaults?: Settings | undefined };
  readonly masters: ClusterNode[];
  readonly slots: { master: ClusterNode }[];
  sendCommand(
    key: Argument,
    readonly: boolean,
    args: Argument[],
    options: object,
  ): Promise<unknown>;
  getSlotRandomNode(slot: number): ClusterNode;
  nodeClient(node: ClusterNode): NodeRedis | Promise<NodeRedis>;
  duplicate(overrides: object): NodeRedisCluster;
}

export interface NodeRedisSentinel extends Base {
  getMasterNode(): unknown;
  sendCommand(readonly: boolean, args: Argument[], options: object): Promise<unknown>;
  /** Runs the task on the client of the primary, or of a replica if there is a pool of those. */
  _execute(readonly: boolean, task: (client: unknown) => Promise<unknown>): Promise<unknown>;
}

export type AnyNodeRedis = NodeRedis | NodeRedisPool | NodeRedisCluster | NodeRedisSentinel;

// RESP's type bytes, by which a type mapping goes.
const BLOB_STRING = 0x24;
const MAP = 0x25;
const DOUBLE = 0x2c;

// Version 5 parses doubles inexactly, which would break paging by score. Flat maps are quickest.
const TEXT = { typeMapping: { [DOUBLE]: String, [MAP]: Array } };
const BINARY = { typeMapping: { ...TEXT.typeMapping, [BLOB_STRING]: Buffer } };

export function overNodeRedis(client: AnyNodeRedis, name: string): Route {
  const key = prefixed(client._keyPrefix, name);
  if ("masters" in client) return overCluster(client, key);
  if ("getMasterNode" in client) return overSentinel(client, key);
  // Version 6 merges each command's options into the client's, which is slow if that adds a field.
  const mapped = client.withTypeMapping(TEXT.typeMapping);
  let database: Database | undefined;
  return {
    key,
    send: (command, binary) => mapped.sendCommand(command, binary ? BINARY : TEXT),
    connect: async (signal) => {
      const model = "execute" in client ? await client.execute((member) => member) : client;
      // A client that is closed or may not ask leaves the database of its options.
      database ??= await selectedDatabase(model).catch(() => ({}));
      return connectForStream(model, database, signal);
    },
    // A pool gives each command a connection to itself.
    lanes: "execute" in client ? undefined : () => lanesBeside(client, true),
  };
}

function overCluster(cluster: NodeRedisCluster, key: Argument): Route {
  const slot = slotOf(key);
  return {
    key,
    send: (command, binary) =>
      cluster.sendCommand(key, FOR_REPLICAS.has(command[0]), command, binary ? BINARY : TEXT),
    connect: (signal) => connectToPrimary(cluster, key, signal),
    lanes: async (mayUseReplica) => {
      const primary = cluster.isOpen && cluster.slots[slot]?.master;
      if (!primary) return undefined;
      const node = mayUseReplica ? cluster.getSlotRandomNode(slot) : primary;
      try {
        return lanesBeside(node.client ?? (await cluster.nodeClient(node)), false);
      } catch {
        // The cluster decides what to do about a node that is out of reach.
        return undefined;
      }
    },
  };
}

function overSentinel(sentinel: NodeRedisSentinel, key: Argument): Route {
  const member = async (mayUseReplica: boolean) => {
    if (!sentinel.isOpen) throw new Error("The sentinel client is closed");
    return (await sentinel._execute(mayUseReplica, (it) => Promise.resolve(it))) as NodeRedis;
  };
  return {
    key,
    send: (command, binary) =>
      sentinel.sendCommand(FOR_REPLICAS.has(command[0]), command, binary ? BINARY : TEXT),
    connect: async (signal) => connectForStream(await member(false), {}, signal),
    lanes: async (mayUseReplica) => lanesBeside(await member(mayUseReplica), false),
  };
}

/** node-redis keeps the database of a `select` to itself, so the server is asked. */
async function selectedDatabase(client: NodeRedis): Promise<Database> {
  const number = / db=(\d+)/.exec(String(await client.sendCommand(["CLIENT", "INFO"], TEXT)));
  return number ? { database: Number(number[1]), url: undefined } : {};
}

const lanesByClient = new WeakMap<NodeRedis, Lanes>();

function lanesBeside(proxy: NodeRedis, maySelect: boolean): Lanes | undefined {
  const client = original(proxy);
  if (!client.isReady) return undefined;
  let lanes = lanesByClient.get(client);
  if (!lanes) {
    lanesByClient.set(client, (lanes = new Lanes((signal) => openTwin(client, maySelect, signal))));
    for (const event of ["reconnecting", "end"]) client.on(event, lanes.retireAll);
    if (maySelect) onSelect(client, lanes.retireAll);
  }
  return lanes;
}

/** node-redis has no event for this, and a lane that missed it would read the wrong database. */
function onSelect(client: object, listener: () => void): void {
  for (const name of ["select", "SELECT"]) {
    const select = Reflect.get(client, name) as (database: number) => unknown;
    Reflect.set(client, name, function (this: unknown, database: number) {
      listener();
      return select.call(this, database);
    });
  }
}

async function openTwin(client: NodeRedis, maySelect: boolean, signal: AbortSignal): Promise<Twin> {
  const database = maySelect ? await selectedDatabase(client) : {};
  const own = client.duplicate({ ...forOneConnection(client.options, signal), ...database });
  own.unref();
  await openUntil(own, signal);
  const mapped = own.withTypeMapping(TEXT.typeMapping);
  return {
    send: (command, binary) => mapped.sendCommand(command, binary ? BINARY : TEXT),
    isOpen: () => own.isReady,
  };
}

async function connectForStream(
  client: NodeRedis,
  database: Database,
  signal: AbortSignal,
): Promise<Send> {
  const own = client.duplicate({ ...forStream(client.options, signal), ...database });
  await openUntil(own, signal);
  return patientSender(own);
}

/** A cluster can't be told to refresh its slot map, so a copy of it fetches a new one. */
async function connectToPrimary(
  cluster: NodeRedisCluster,
  key: Argument,
  signal: AbortSignal,
): Promise<Send> {
  const { rootNodes, defaults } = cluster._options;
  // The root nodes may be the ones that failed.
  const known = cluster.masters.flatMap(({ client }) =>
    client ? [{ socket: client.options?.socket }] : [],
  );
  const own = cluster.duplicate({
    rootNodes: [...rootNodes, ...known],
    defaults: { ...defaults, ...forStream(defaults, signal) },
    minimizeConnections: true,
    clientSideCache: undefined,
  });
  await openUntil(own, signal);
  const shard = own.slots[slotOf(key)];
  if (!shard) throw new Error("No node serves the board's slot");
  return patientSender(await own.nodeClient(shard.master));
}

function forStream(settings: Settings | undefined, signal: AbortSignal) {
  return forOneConnection({ socket: { ...settings?.socket, socketTimeout: undefined } }, signal);
}

function forOneConnection(settings: Settings | undefined, signal: AbortSignal) {
  return {
    // The signal reaches a socket that is still connecting, which `destroy` does not.
    socket: { ...settings?.socket, reconnectStrategy: false, signal },
    clientSideCache: undefined,
    pingInterval: undefined,
    // A handoff would swap the connection between a DRAIN and its ACK.
    maintNotifications: "disabled",
  };
}

function openUntil(client: Base, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  signal.addEventListener("abort", () => {
    if (client.isOpen) client.destroy();
  });
  return open(client);
}

function patientSender(client: NodeRedis): Send {
  return (command, binary) =>
    client.sendCommand(command, {
      ...(binary ? BINARY : TEXT),
      timeout: undefined,
      abortSignal: undefined,
    });
}
