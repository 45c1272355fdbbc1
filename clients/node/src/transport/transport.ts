import type { Lanes } from "./lanes.js";

export type Argument = string | Buffer;

/** Sends a command, given with its name first. `binary` asks for the reply's strings as Buffers. */
export type Send = (command: [string, ...Argument[]], binary: boolean) => Promise<unknown>;

/** The way to one key, whichever library leads there. */
export interface Transport {
  /** The key with the client's prefix, which neither library adds to a module's commands. */
  key: Argument;
  send: Send;
  /** Connects to the key's primary, once: no timeout, no resending. `signal` closes it. */
  connect(signal: AbortSignal): Promise<Send>;
}

/** What a library's adapter gives. Its `send` uses the connection that the application shares. */
export interface Route extends Transport {
  /** The lanes beside the connection that a read would use. Absent if none is ever shared. */
  lanes?: (mayUseReplica: boolean) => Lanes | undefined | Promise<Lanes | undefined>;
}

export interface Connectable {
  connect(): Promise<unknown>;
  on(event: "error", listener: (error: Error) => void): unknown;
}

/** A node-redis client with other command options is a proxy, which names the original so. */
export function original<T extends object>(client: T): T {
  return (client as { _self?: T })._self ?? client;
}

export function prefixed(prefix: Argument | undefined, key: string): Argument {
  return Buffer.isBuffer(prefix) ? Buffer.concat([prefix, Buffer.from(key)]) : (prefix ?? "") + key;
}

/** Connects a new client. The reason for a failure, such as WRONGPASS, comes only as an event. */
export function open(client: Connectable): Promise<unknown> {
  return new Promise((resolve, reject) => {
    client.on("error", reject);
    client.connect().then(resolve, reject);
  });
}
