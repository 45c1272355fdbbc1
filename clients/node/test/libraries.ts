// Each library's client, built as its users would build it.

import { Cluster, Redis } from "ioredis";
import { Cluster as Cluster5, Redis as Redis5 } from "ioredis-5";
import { createClient, createCluster, createSentinel } from "redis";
import {
  createClient as createClient5,
  createCluster as createCluster5,
  createSentinel as createSentinel5,
} from "redis-5";
import type { Client } from "../src/index.js";

export interface Settings {
  port: number;
  /** The library's own default if left out. */
  protocol?: 2 | 3;
  cluster?: boolean;
  /** The port is a Sentinel's. */
  sentinel?: boolean;
  readsFromReplicas?: boolean;
  timeout?: number;
  keyPrefix?: string;
  enableAutoPipelining?: boolean;
}

export interface Connected {
  client: Client;
  close: () => void;
}

export const HOST = "127.0.0.1";

export const libraries = {
  "node-redis": (settings: Settings) => {
    const options = { ...nodeRedisOptions(settings), keyPrefix: settings.keyPrefix };
    if (settings.sentinel) return nodeRedis(createSentinel(options));
    return nodeRedis(settings.cluster ? createCluster(options) : createClient(options));
  },
  "node-redis-5": (settings: Settings) => {
    const options = nodeRedisOptions(settings);
    if (settings.sentinel) return nodeRedis(createSentinel5(options));
    return nodeRedis(settings.cluster ? createCluster5(options) : createClient5(options));
  },
  ioredis: (settings: Settings) => {
    const [node, options] = ioredisOptions(settings);
    return ioredis(
      settings.cluster
        ? new Cluster([node], options)
        : new Redis({ ...node, ...options.redisOptions }),
    );
  },
  "ioredis-5": (settings: Settings) => {
    const [node, options] = ioredisOptions(settings);
    return ioredis(
      settings.cluster
        ? new Cluster5([node], options)
        : new Redis5({ ...node, ...options.redisOptions }),
    );
  },
};

export type Library = keyof typeof libraries;

function nodeRedisOptions({ port, protocol, timeout, readsFromReplicas }: Settings) {
  const socket = { host: HOST, port };
  return {
    socket,
    rootNodes: [{ socket }],
    useReplicas: readsFromReplicas,
    name: "mymaster",
    sentinelRootNodes: [socket],
    replicaPoolSize: readsFromReplicas ? 1 : 0,
    RESP: protocol,
    commandOptions: timeout ? { timeout } : {},
  };
}

function ioredisOptions(settings: Settings) {
  const { port, protocol, timeout, keyPrefix, enableAutoPipelining } = settings;
  const role: "slave" | "master" = settings.readsFromReplicas ? "slave" : "master";
  const shared = { keyPrefix, enableAutoPipelining, lazyConnect: true };
  const redisOptions = {
    ...shared,
    protocol,
    commandTimeout: timeout,
    ...(settings.sentinel && { sentinels: [{ host: HOST, port }], name: "mymaster", role }),
  };
  return [
    { host: HOST, port },
    { ...shared, redisOptions, scaleReads: role },
  ] as const;
}

async function nodeRedis(client: Client & { destroy(): unknown }): Promise<Connected> {
  await connect(client);
  return { client, close: () => void client.destroy() };
}

async function ioredis(client: Client & { disconnect(): void }): Promise<Connected> {
  await connect(client);
  return {
    client,
    close: () => {
      client.disconnect();
    },
  };
}

function connect(client: Client) {
  // Tests kill connections on purpose, and an error event with no listener would end the process.
  client.on("error", () => undefined);
  return client.connect();
}
