import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { Board, expr, HotError, SplitBoard, UnsupportedError } from "../src/index.js";
import { libraries, type Connected } from "./libraries.js";
import { startServer, type Server } from "./servers.js";

const QUOTED = 'x" or true or "';
const LAUNCH = new Date("2020-06-01T00:00:00Z");

let server: Server;
let connected: Connected;
let board: Board;

before(async () => {
  server = await startServer();
  connected = await libraries["node-redis"]({ port: server.port });
  board = new Board(connected.client, "shop");
  await board.define({ fields: { price: "number", seller: "text", added: "time" } });
  await board.set("kettle", { data: { price: 39, seller: QUOTED, added: LAUNCH } });
  await board.set("mug", { data: { price: 8, seller: "ann", added: "2019-01-01" } });
  await Promise.all([board.view("kettle", "bob"), board.view("mug", "bob")]);
});
after(async () => {
  connected.close();
  await server.stop();
});

describe("expr", () => {
  it("never lets a value become code", async () => {
    assert.deepEqual(await board.top(5, { filter: expr`.seller == ${QUOTED}` }), ["kettle"]);
  });

  it("sends arrays and dates", async () => {
    assert.deepEqual(await board.top(5, { filter: expr`.price in ${[8, 9]}` }), ["mug"]);
    assert.deepEqual(await board.top(5, { filter: expr`.added in ${[LAUNCH]}` }), ["kettle"]);
    assert.deepEqual(await board.top(5, { filter: expr`.added < ${LAUNCH}` }), ["mug"]);
  });

  it("keeps the values of filter, by and params apart", async () => {
    const page = await board.topWithScores(5, {
      filter: expr`.price > ${1} and .price < ${10}`,
      by: expr`.price * ${2} + $bonus`,
      params: { bonus: 100 },
    });
    assert.deepEqual(page, [{ item: "mug", score: 116 }]);
  });

  it("refuses a value that JSON would turn into null", async () => {
    await assert.rejects(board.top(5, { filter: expr`.price < ${NaN}` }), { code: "ERR" });
  });

  it("is checked by a split board as a string is", async () => {
    const split = new SplitBoard(connected.client, "split", 2);
    const tiers = { by: "percentile", bounds: [50] };
    // A shard refuses to be defined with these tiers, so the keys are defined as plain boards.
    for (const key of ["split:0", "split:1"]) {
      await new Board(connected.client, key).define({
        windows: { ever: { kind: "total", tiers } },
      });
    }
    await assert.rejects(split.top(5, { filter: expr`tier == ${1}` }), UnsupportedError);
    assert.deepEqual(await split.top(5, { filter: expr`item == ${"tier"}` }), []);
  });
});

it("gives ids the type that the binary option implies", async () => {
  const bytes: Buffer[] = await new Board(connected.client, "shop", { binary: true }).top(1);
  const text: string[] = await board.top(1);
  assert.deepEqual([bytes, text], [[Buffer.from("kettle")], ["kettle"]]);
});

it("gives ids that are not UTF-8 as strings that can be sent back", async () => {
  const ids = ["\udc80", "é\udcc3😀\udcfe", "\ufffd", "\udcff"];
  const bytes = ["80", "c3a9c3f09f9880fe", "efbfbd", "ff"].map((hex) => Buffer.from(hex, "hex"));
  const single = new Board(connected.client, "odd");
  for (const odd of [single, new SplitBoard(connected.client, "odd", 3)]) {
    await odd.define({ drain: true });
    await odd.madd(
      "like",
      bytes.map((item) => [item, "ann"]),
    );
    const paged = [];
    for await (const { item } of odd.topIterator({ pageSize: 1 })) paged.push(item);
    assert.deepEqual([paged, await odd.top(9)], [ids, ids]);
    assert.deepEqual(
      (await odd.topWithDetails(9)).map(({ item }) => item),
      ids,
    );
    assert.deepEqual(
      (await odd.mget(ids)).map((row) => [row?.item, row?.score]),
      ids.map((id) => [id, 0.7]),
    );
    for (const id of ids) assert.equal(await odd.like(id, "ann"), false);
  }
  assert.deepEqual(
    (await single.drain())?.counts.map(({ item }) => item),
    ids,
  );
  for await (const { items } of single.watch(9, { timeout: 1 })) assert.deepEqual(items, ids);
});

it("keeps a signal that is named like a property of every object", async () => {
  for (const binary of [false, true]) {
    const odd = new Board(connected.client, "names", { binary });
    await odd.define('{"signals": {"__proto__": {"kind": "toggle"}}}');
    const { values } = await odd.addWithDetails("__proto__", "kettle", "ann");
    assert.deepEqual(Object.entries(values), [["__proto__", 1]]);
  }
});

it("reads the same details from JSON as from a map", async () => {
  const text = new Board(connected.client, "forms");
  const bytes = new Board(connected.client, "forms", { binary: true });
  const item = 'a "\\\n\0é😀';
  assert.deepEqual([await bytes.get(item), await bytes.mget([item])], [null, [null]]);
  await text.define({ signals: { rating: { kind: "rating", weight: 0.1, actors: true } } });
  await text.set(item, { tags: [item], data: ["null", { large: 1e300 }] });
  await text.rate(item, "ann", 4.7);
  const [row] = await text.itemsWithDetails("rating", "ann", 1);
  assert.ok(row?.at);
  assert.deepEqual(await text.get(item, { viewer: "ann" }), { ...row, at: null });
  assert.deepEqual(await bytes.itemsWithDetails("rating", "ann", 1), [
    { ...row, item: Buffer.from(item), tags: [Buffer.from(item)] },
  ]);
});

it("ends a stream whose arguments can't be sent", async () => {
  await assert.rejects(board.watch(1, { tags: [7 as unknown as string] }).next(), TypeError);
  assert.throws(() => board.watch(1, { poll: Infinity }), RangeError);
});

it("gives a bigint only where a number would lose digits", async () => {
  const big = new Board(connected.client, "big");
  const data = { safe: Number.MAX_SAFE_INTEGER, seller: 2n ** 53n + 1n, large: 1e300 };
  await big.set("mug", { data, version: 7n });
  await big.add("view", "mug", "ann", { value: 10n ** 12n });
  const { details, settings } = await big.explain("mug");
  assert.deepEqual([details.data, details.values.view, settings.version], [data, 1e12, 7]);
  assert.equal((await big.get("mug", { by: "view * 1e6" }))?.score, 1e18);
});

it("refuses data that JSON would turn into null", async () => {
  await assert.rejects(board.set("mug", { data: { price: NaN } }), { code: "ERR" });
});

it("keeps the order of calls that are made together on a new split board", async () => {
  const split = () => new SplitBoard(connected.client, "together", 4);
  const [, ...counted] = await Promise.all([
    split().define({ timezone: "Asia/Seoul" }),
    split().like("mug", "ann"),
    split().shard("mug").unlike("mug", "ann"),
  ]);
  assert.deepEqual(counted, [true, true]);
  assert.equal((await split().shard("mug").info()).definition.timezone, "Asia/Seoul");
});

it("keeps the library's error as the cause", async () => {
  await assert.rejects(
    new Board(connected.client, "missing").info(),
    (error) =>
      error instanceof HotError && error.code === "NOBOARD" && error.cause instanceof Error,
  );
});

it("takes an undefined value of a segment for none", async () => {
  const regional = new Board(connected.client, "regional");
  await regional.define({ segments: ["country", "device"] });
  await regional.view("mug", "ann", { segments: { country: undefined, device: "ios" } });
  assert.deepEqual(await regional.groups("country", 5), []);
  assert.deepEqual(await regional.top(5, { segment: ["device", "ios"] }), ["mug"]);
  assert.deepEqual(await regional.top(5, { segment: ["country", undefined] }), ["mug"]);
});

it("refuses one id where a list belongs", async () => {
  const one = "kettle" as unknown as string[];
  for (const target of [board, new SplitBoard(connected.client, "shop", 2)]) {
    await assert.rejects(target.delete(one), TypeError);
    await assert.rejects(target.block(one), TypeError);
    await assert.rejects(target.set("mug", { tags: one }), TypeError);
    await assert.rejects(target.top(5, { fill: one }), TypeError);
  }
});
