// Real servers on free loopback ports. REDIS_SERVER names the binary, and HOT_MODULE the library.

import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { HOST } from "./libraries.js";

const SERVER = process.env.REDIS_SERVER ?? "redis-server";
const MODULE = resolve(
  process.env.HOT_MODULE ?? join(__dirname, "../../../../target/release/libredis_hot.so"),
);

export interface Server {
  port: number;
  admin: Redis;
  stop(): Promise<void>;
}

export async function until(condition: () => Promise<boolean>, patience = 60_000): Promise<void> {
  const signal = AbortSignal.timeout(patience);
  while (!(await condition())) await sleep(20, undefined, { signal });
}

/** A port that no other test process will use, by the rule of tests/support/ports.rs. */
async function freePort(): Promise<number> {
  for (;;) {
    const first = 100 * randomInt(100, 300);
    const claim = createSocket("udp4").bind(first, HOST).unref();
    try {
      await once(claim, "listening");
      const probe = createServer().listen(first, HOST);
      await once(probe, "listening");
      await once(probe.close(), "close");
      return first;
    } catch {
      claim.close();
    }
  }
}

export async function startServer(...options: string[]): Promise<Server> {
  const port = await freePort();
  const directory = await mkdtemp(join(tmpdir(), "redis-hot-"));
  const settings = ["--bind", HOST, "--port", String(port), "--dir", directory, "--save", ""];
  const child = spawn(SERVER, [...settings, "--loadmodule", MODULE, ...options], {
    stdio: "ignore",
  });
  const exited = once(child, "exit");
  const admin = new Redis(port, HOST, { retryStrategy: () => 20, maxRetriesPerRequest: null });
  admin.on("error", () => undefined);
  const stop = async () => {
    admin.disconnect();
    child.kill("SIGKILL");
    await exited;
    await rm(directory, { recursive: true, force: true });
  };
  if ((await Promise.race([admin.ping(), exited])) !== "PONG") {
    await stop();
    throw new Error(`${SERVER} could not start with ${MODULE}`);
  }
  return { port, admin, stop };
}

/** Two primaries, with half of the slots each. */
export async function startCluster(): Promise<[Server, Server]> {
  const start = async (first: number, last: number) => {
    const bus = await freePort();
    const server = await startServer("--cluster-enabled", "yes", "--cluster-port", String(bus));
    await server.admin.call("CLUSTER", "ADDSLOTSRANGE", first, last);
    return { ...server, bus };
  };
  const [low, high] = [await start(0, 8191), await start(8192, 16383)];
  await low.admin.call("CLUSTER", "MEET", HOST, high.port, high.bus);
  for (const { admin } of [low, high]) {
    await until(async () => (await admin.cluster("INFO")).includes("cluster_state:ok"));
  }
  return [low, high];
}
