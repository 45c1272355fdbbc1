import { slotOf } from "./slot.js";
import { open, prefixed } from "./transport.js";
import type { Argument, Connectable, Send, Transport } from "./transport.js";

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
  nodeClient(node: ClusterNode): NodeRedis | Promise<NodeRedis>;
  duplicate(overrides: object): NodeRedisCluster;
}

// RESP's type bytes, by which a type mapping goes.
const BLOB_STRING = 0x24;
const MAP = 0x25;
const DOUBLE = 0x2c;

// Version 5 parses doubles inexactly, which would break paging by score. Flat maps are quickest.
const TEXT = { typeMapping: { [DOUBLE]: String, [MAP]: Array } };
const BINARY = { typeMapping: { ...TEXT.typeMapping, [BLOB_STRING]: Buffer } };

export function overNodeRedis(
  client: NodeRedis | NodeRedisPool | NodeRedisCluster,
  name: string,
): Transport {
  const key = prefixed(client._keyPrefix, name);
  if ("masters" in client) {
    return {
      key,
      send: (command, binary) => client.sendCommand(key, false, command, binary ? BINARY : TEXT),
      connect: (signal) => connectToPrimary(client, key, signal),
    };
  }
  // Version 6 merges each command's options into the client's, which is slow if that adds a field.
  const mapped = client.withTypeMapping(TEXT.typeMapping);
  let database: Database | undefined;
  return {
    key,
    send: (command, binary) => mapped.sendCommand(command, binary ? BINARY : TEXT),
    connect: async (signal) => {
      const model = "execute" in client ? await client.execute((member) => member) : client;
      database ??= await selectedDatabase(model);
      return connectLike(model, database, signal);
    },
  };
}

/** node-redis keeps the database of a `select` to itself, so the server is asked. */
async function selectedDatabase(client: NodeRedis): Promise<Database> {
  try {
    const number = / db=(\d+)/.exec(String(await client.sendCommand(["CLIENT", "INFO"], TEXT)));
    return number ? { database: Number(number[1]), url: undefined } : {};
  } catch {
    // The client is closed or may not ask, which leaves the database of its options.
    return {};
  }
}

async function connectLike(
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
  return {
    // The signal reaches a socket that is still connecting, which `destroy` does not.
    socket: { ...settings?.socket, reconnectStrategy: false, socketTimeout: undefined, signal },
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
