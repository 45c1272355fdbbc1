// A real server with the module, for your tests.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** Every time zone's midnight is on a quarter of an hour. */
const QUARTER_HOUR = 15 * 60_000;

export interface HotServer {
  /** As in `redis://127.0.0.1:41234`. */
  readonly url: string;
  /** The time that boards see. It goes on running. */
  now(): Date;
  /** A board's time never goes back, so set an earlier time before you create the board. */
  setTime(time: Date | number): Promise<void>;
  advance(milliseconds: number): Promise<void>;
  /** Moves to the start of the next day in this time zone: UTC by default. */
  advancePastMidnight(timeZone?: string): Promise<void>;
  /** Stops the server, and deletes its files. That also happens when this process ends. */
  stop(): Promise<void>;
}

/**
 * Starts a throwaway server on a free loopback port, by `redis-hot serve`. The program is
 * `HOT_PROGRAM`, or else `redis-hot` on the `PATH`. `options` go to the server.
 */
export async function startHotServer(...options: string[]): Promise<HotServer> {
  const { url, stop } = await serve(options);
  let offset = 0;
  const now = () => new Date(Date.now() + offset);
  const setOffset = async (milliseconds: number) => {
    await configure(url, `hot.debug-time-offset ${Math.ceil(milliseconds)}`);
    offset = Math.ceil(milliseconds);
  };
  const setTime = (time: Date | number) => setOffset(Number(time) - Date.now());
  return {
    url,
    now,
    setTime,
    advance: (milliseconds) => setOffset(offset + milliseconds),
    advancePastMidnight: async (timeZone = "UTC") => setTime(nextMidnight(now(), timeZone)),
    stop,
  };
}

async function serve(options: string[]) {
  const program = process.env.HOT_PROGRAM ?? "redis-hot";
  const child = spawn(program, ["serve", "--until-stdin-closes", "--", ...options]);
  await once(child, "spawn").catch((cause: unknown) => {
    const advice = "Put redis-hot on the PATH, or name it in HOT_PROGRAM";
    throw new Error(`Can't run ${program}. ${advice}`, { cause });
  });
  const [exited, errors] = [once(child, "exit"), text(child.stderr)];
  const line = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (line.done) throw new Error(`redis-hot serve failed: ${(await errors).trim()}`);

  // A test that forgets to stop the server must still end.
  for (const handle of [child, ...(child.stdio as unknown as Socket[])]) handle.unref();
  const stop = async () => {
    child.ref();
    child.kill();
    await exited;
  };
  return { url: line.value, stop };
}

async function configure(url: string, setting: string): Promise<void> {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname);
  socket.write(`CONFIG SET ${setting}\r\nQUIT\r\n`);
  const [reply] = (await text(socket)).split("\r\n");
  if (reply !== "+OK") throw new Error(`The server's clock was not set: ${reply ?? ""}`);
}

function nextMidnight(now: Date, timeZone: string): number {
  const days = new Intl.DateTimeFormat("en", { timeZone });
  let time = now.getTime() - (now.getTime() % QUARTER_HOUR);
  while (days.format(time) === days.format(now)) time += QUARTER_HOUR;
  return time;
}
