// Times typed calls against the library's raw ones. Usage: bench.js LIBRARY PORT

import { Board, type Client } from "../src/index.js";
import { libraries, type Library } from "./libraries.js";

type Call = () => Promise<unknown>;

const CALLS_A_ROUND = 20;
const WARM_UP_MS = 1000;
const MEASURE_MS = 2000;

const random = (below: number) => Math.floor(Math.random() * below);
const item = () => `item:${random(1000)}`;
const actor = () => `user:${random(1e6)}`;
let tokens = 1e11;

function rawSender(client: Client): (name: string, ...args: string[]) => Promise<unknown> {
  if ("call" in client) return (name, ...args) => client.call(name, args);
  const single = client as unknown as { sendCommand(command: string[]): Promise<unknown> };
  return (...command) => single.sendCommand(command);
}

async function microseconds(call: Call): Promise<number> {
  const start = performance.now();
  for (let done = 0; done < CALLS_A_ROUND; done++) await call();
  return (1000 * (performance.now() - start)) / CALLS_A_ROUND;
}

async function rounds(raw: Call, typed: Call, milliseconds: number) {
  const pairs = [];
  for (const end = performance.now() + milliseconds; performance.now() < end;) {
    pairs.push({ raw: await microseconds(raw), typed: await microseconds(typed) });
    pairs.push({ typed: await microseconds(typed), raw: await microseconds(raw) });
  }
  return pairs;
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1] ?? NaN;
}

async function main([library, port]: string[]) {
  const { client, close } = await libraries[library as Library]({ port: Number(port) });
  const send = rawSender(client);
  const board = new Board(client, "bench");
  const calls: Record<string, [raw: Call, typed: Call]> = {
    view: [
      () => send("HOT.VIEW", "bench", item(), actor(), "RETRY", String(tokens++)),
      () => board.view(item(), actor()),
    ],
    top: [() => send("HOT.TOP", "bench", "10"), () => board.top(10)],
    top_with_details: [
      () => send("HOT.TOP", "bench", "10", "DETAILS", "FOR", "user:1"),
      () => board.topWithDetails(10, { viewer: "user:1" }),
    ],
  };
  for (const [name, pair] of Object.entries(calls)) {
    await rounds(...pair, WARM_UP_MS);
    const pairs = await rounds(...pair, MEASURE_MS);
    const ratio = median(pairs.map(({ raw, typed }) => typed / raw));
    console.log(name, median(pairs.map(({ raw }) => raw)).toFixed(1), ratio.toFixed(3));
  }
  close();
}

void main(process.argv.slice(2));
