// How the tests in tests/clients reach this client: a JSON request a line in, a reply a line out.
// Usage: driver.js LIBRARY PORT PROTOCOL TOPOLOGY TIMEOUT_MS

import { createInterface } from "node:readline";
import { Board, HotError, SplitBoard, UnsupportedError, type Client } from "../src/index.js";
import { parseJson, writeJson } from "../src/json.js";
import { libraries, type Library } from "./libraries.js";

type Fields = Record<string, unknown>;
type Request = { call: string; board: string; shards?: number; binary?: boolean } & Fields;
type Stream = AsyncGenerator<unknown, void>;

/** The arguments that each call takes by position. The rest are its options. */
const POSITIONAL: Record<string, string[]> = {
  define: ["definition"],
  dry_run: ["definition"],
  tick: ["time"],
  clear: ["window"],
  view: ["item", "actor"],
  like: ["item", "actor"],
  unlike: ["item", "actor"],
  rate: ["item", "actor", "value"],
  add: ["signal", "item", "actor"],
  undo: ["signal", "item", "actor"],
  madd: ["signal", "events"],
  top: ["count"],
  watch: ["count"],
  get: ["item"],
  mget: ["items"],
  groups: ["field", "count"],
  number_groups: ["field", "count"],
  explain: ["item"],
  history: ["item"],
  set: ["item"],
  hide: ["items"],
  show: ["items"],
  delete: ["items"],
  items: ["signal", "actor", "count"],
  actors: ["signal", "item", "count"],
  merge: ["source", "target"],
  block: ["actors"],
  unblock: ["actors"],
  forget: ["actor"],
  retract: ["actor"],
  ack: ["batch"],
  import_value: ["window", "signal", "item", "value"],
  add_person: ["people", "item", "actor", "time"],
};
const IDS = new Set([
  "item",
  "items",
  "actor",
  "actors",
  "tags",
  "events",
  "viewer",
  "around",
  "after",
  "source",
  "target",
  "segment",
  "segments",
]);
const TIMES = new Set(["at", "time", "since", "visible_from", "visible_until"]);
const RENAMED: Record<string, string> = {
  blockedActors: "blocked_actors",
  pendingImports: "pending_imports",
  memoryBy: "memory_by",
  visibleFrom: "visible_from",
  visibleUntil: "visible_until",
};

const camelCase = (name: string) => name.replace(/_(.)/g, (_, next: string) => next.toUpperCase());

/** Rebuilds a value with `convert` applied to all that is neither an array nor a plain object. */
function deepMap(value: unknown, convert: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((each) => deepMap(each, convert));
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return convert(value);
  const entries = Object.entries(value);
  return Object.fromEntries(
    entries.map(([name, each]) => [RENAMED[name] ?? name, deepMap(each, convert)]),
  );
}

const input = createInterface(process.stdin)[Symbol.asyncIterator]();

async function receive(): Promise<Request | undefined> {
  const line = await input.next();
  return line.done ? undefined : (parseJson(line.value) as Request);
}

async function askForCursor(): Promise<unknown> {
  console.log(writeJson({ question: "cursor" }));
  const answer = await receive();
  if (typeof answer?.failure === "string") throw new Error(answer.failure);
  return answer?.cursor;
}

function fromWire(name: string, value: unknown, binary = false): unknown {
  if (name === "cursor") return askForCursor;
  if (TIMES.has(name) && typeof value === "number") return new Date(value);
  if (!binary || !IDS.has(name)) return value;
  return deepMap(value, (leaf) => (typeof leaf === "string" ? Buffer.from(leaf, "latin1") : leaf));
}

function toWire(leaf: unknown): unknown {
  if (leaf instanceof HotError) return { error: leaf.code };
  if (leaf instanceof Date) return leaf.getTime();
  return Buffer.isBuffer(leaf) ? leaf.toString("latin1") : (leaf ?? null);
}

function invoke(client: Client, { call, board: key, shards, binary, ...fields }: Request): unknown {
  const board =
    shards === undefined
      ? new Board(client, key, { binary })
      : new SplitBoard(client, key, shards, { binary });
  const method: unknown = Reflect.get(board, camelCase(call.replace("_iter", "_iterator")));
  if (typeof method !== "function") throw new UnsupportedError(call);
  const names = POSITIONAL[call.replace(/_with_.*/, "")] ?? [];
  const options = Object.entries(fields)
    .filter(([name]) => !names.includes(name) && !["explained", "stepwise"].includes(name))
    .map(([name, value]) => [camelCase(name), fromWire(name, value, binary)]);
  const args = names.map((name) => fromWire(name, fields[name], binary));
  return Reflect.apply(method, board, [...args, Object.fromEntries(options)]);
}

let stream: Stream | undefined;
let started: Promise<unknown> | undefined;

async function perform(client: Client, request: Request): Promise<unknown> {
  switch (request.call) {
    case "pipeline":
      return Promise.all((request.calls as Request[]).map((each) => answer(client, each)));
    case "start":
      started = perform(client, request.request as Request);
      return null;
    case "join":
      return started;
    case "own_get":
      return (client as unknown as { get(key: string): unknown }).get(request.board);
    case "next":
      return (await stream?.next())?.value;
    case "close":
      await stream?.return();
      return null;
  }
  const result = invoke(client, request);
  if (result instanceof Promise) return result;
  if (/^(watch|batches)/.test(request.call) || request.stepwise) {
    stream = result as Stream;
    return null;
  }
  const values = [];
  for await (const value of result as Stream) values.push(value);
  return values;
}

async function answer(client: Client, request: Request): Promise<Fields> {
  try {
    return { result: deepMap(await perform(client, request), toWire) };
  } catch (error) {
    if (error instanceof HotError)
      return { error: error.code, ...(request.explained ? { message: error.message } : {}) };
    return error instanceof UnsupportedError
      ? { error: "UNSUPPORTED" }
      : { failure: String(error) };
  }
}

async function main([library, port, protocol, topology, timeout]: string[]) {
  const { client, close } = await libraries[library as Library]({
    port: Number(port),
    protocol: protocol === "3" ? 3 : 2,
    cluster: topology?.startsWith("cluster"),
    sentinel: topology?.startsWith("sentinel"),
    readsFromReplicas: topology?.endsWith("-replicas"),
    timeout: Number(timeout),
  });
  for (let request; (request = await receive());) {
    console.log(writeJson(await answer(client, request)));
  }
  await stream?.return();
  close();
}

void main(process.argv.slice(2));
