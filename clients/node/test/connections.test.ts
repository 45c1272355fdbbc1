import assert from "node:assert/strict";
import { after, before, describe, it, type TestContext } from "node:test";
import { Cluster, Redis } from "ioredis";
import { createClient, createClientPool, RESP_TYPES } from "redis";
import { Board } from "../src/index.js";
import { slotOf } from "../src/transport/slot.js";
import { HOST, libraries, type Library, type Settings } from "./libraries.js";
import { startCluster, startServer, until, type Server } from "./servers.js";

let single: Server;
let cluster: [Server, Server];
let all: Server[];

before(async () => {
  [single, cluster] = await Promise.all([startServer(), startCluster()]);
  all = [single, ...cluster];
});
after(() => Promise.all(all.map((server) => server.stop())));

async function connect(t: TestContext, library: Library, settings: Omit<Settings, "port">) {
  const { port } = settings.cluster ? cluster[0] : single;
  const { client, close } = await libraries[library]({ port, ...settings });
  t.after(close);
  await reset();
  return client;
}

async function reset() {
  await Promise.all(all.flatMap(({ admin }) => [admin.flushall(), admin.config("RESETSTAT")]));
}

async function keys() {
  return (await Promise.all(all.map(({ admin }) => admin.keys("*")))).flat().sort();
}

async function assertNoRedirects() {
  for (const { admin } of cluster) assert.doesNotMatch(await admin.info("errorstats"), /MOVED/);
}

/** A write, a read and a stream, which between them take every path to the server. */
async function exercise(board: Board) {
  assert.equal(await board.like("kettle", "ann"), true);
  const details = await board.get("kettle", { viewer: "ann" });
  assert.deepEqual([details?.score, details?.mine], [0.7, { like: 1, view: 0 }]);
  const updates = board.watch(1);
  const { value } = await updates.next();
  await updates.return();
  assert.deepEqual(value?.items, ["kettle"]);
}

const NAMES = ["a", "b", "c", "d", "e", "f", "g", "h"];

describe("keyPrefix", () => {
  for (const library of ["node-redis", "ioredis", "ioredis-5"] as const) {
    for (const cluster of [false, true]) {
      it(`applies once on ${library}${cluster ? " in a cluster" : ""}`, async (t) => {
        const client = await connect(t, library, { cluster, keyPrefix: "app:" });
        for (const name of NAMES) await exercise(new Board(client, name));
        assert.deepEqual(
          await keys(),
          NAMES.map((name) => `app:${name}`),
        );
        await assertNoRedirects();
      });
    }
  }
});

describe("enableAutoPipelining", () => {
  for (const library of ["ioredis", "ioredis-5"] as const) {
    for (const cluster of [false, true]) {
      it(`works on ${library}${cluster ? " in a cluster" : ""}`, async (t) => {
        const client = await connect(t, library, { cluster, enableAutoPipelining: true });
        await Promise.all(NAMES.map((name) => exercise(new Board(client, name))));
        assert.deepEqual(await new Board(client, "a", { binary: true }).top(1), [
          Buffer.from("kettle"),
        ]);
        await assertNoRedirects();
      });
    }
  }
});

describe("other clients", () => {
  it("takes a node-redis pool, with a Buffer for its prefix", async (t) => {
    const socket = { host: HOST, port: single.port };
    const pool = createClientPool({ socket, keyPrefix: Buffer.from("app:") });
    await Promise.all([pool.connect(), reset()]);
    t.after(() => pool.close());
    await exercise(new Board(pool, "shop"));
    assert.deepEqual(await keys(), ["app:shop"]);
  });

  it("is unaffected by a node-redis type mapping", async (t) => {
    const client = await createClient({ socket: { host: HOST, port: single.port } }).connect();
    t.after(() => client.close());
    const mapping = { [RESP_TYPES.BLOB_STRING]: Buffer, [RESP_TYPES.MAP]: Map };
    await exercise(new Board(client.withTypeMapping(mapping), "mapped"));
  });

  it("reads ioredis's RESP3 mapping, and its numbers as strings", async (t) => {
    const client = new Redis(single.port, HOST, { replyMapping: "resp3", stringNumbers: true });
    t.after(() => client.quit());
    await exercise(new Board(client, "objects"));
  });

  it("streams from the database that `select` chose", async (t) => {
    const url = `redis://${HOST}:${single.port}/1`;
    for (const client of [new Redis(url), await createClient({ url }).connect()]) {
      t.after(() => client.quit());
      await Promise.all([client.select(2), reset()]);
      await exercise(new Board(client, "selected"));
    }
  });

  it("follows a `select` that comes between two reads", async (t) => {
    const url = `redis://${HOST}:${single.port}`;
    for (const client of [new Redis(url), await createClient({ url }).connect()]) {
      t.after(() => client.quit());
      await reset();
      const board = new Board(client, "selected");
      await exercise(board);
      await client.select(2);
      assert.deepEqual(await board.top(1), []);
    }
  });

  it("restores a board through a proxy of the node-redis client that defined it", async (t) => {
    const client = await createClient({ socket: { host: HOST, port: single.port } }).connect();
    t.after(() => client.close());
    await new Board(client, "lost").define({ drain: true });
    await reset();
    const board = new Board(client.withTypeMapping({}), "lost");
    await board.view("kettle", "ann");
    assert.equal((await board.info()).pending, 1);
  });

  it("starts a stream on a lazy ioredis cluster", async (t) => {
    const client = new Cluster([{ host: HOST, port: cluster[0].port }], { lazyConnect: true });
    t.after(() => client.quit());
    const updates = new Board(client, "lazy").watch(1);
    assert.deepEqual((await updates.next()).value?.items, []);
    await updates.return();
  });
});

describe("the connections for reads", () => {
  const readers = async () => {
    const lists = await Promise.all(all.map(({ admin }) => admin.client("LIST")));
    return lists.join().match(/cmd=hot\.top/gi)?.length ?? 0;
  };

  for (const library of Object.keys(libraries) as Library[]) {
    for (const isCluster of [false, true]) {
      const where = `${library}${isCluster ? " in a cluster" : ""}`;

      it(`keep the order of calls made together on ${where}`, async (t) => {
        const board = new Board(await connect(t, library, { cluster: isCluster }), "shop");
        const calls = NAMES.flatMap((name) => [board.card(), board.view(name, "ann")]);
        assert.deepEqual(
          await Promise.all(calls),
          NAMES.flatMap((_, listed) => [listed, true]),
        );
      });

      it(`are few, and close with the client on ${where}`, async () => {
        await until(async () => (await readers()) === 0);
        const { port } = isCluster ? cluster[0] : single;
        const { client, close } = await libraries[library]({ port, cluster: isCluster });
        const board = new Board(client, "many");
        await Promise.all(Array.from({ length: 100 }, () => board.top(1)));
        const opened = await readers();
        close();
        assert.equal(opened, 8);
        // They would close by themselves after 30 idle seconds.
        await until(async () => (await readers()) === 0, 20_000);
        // A cluster of ioredis 5 that has been disconnected queues any command for good.
        if (where !== "ioredis-5 in a cluster") await assert.rejects(board.top(1));
      });
    }
  }

  it("finish a read that was made before `quit`", async () => {
    const url = `redis://${HOST}:${single.port}`;
    for (const client of [new Redis(url), await createClient({ url }).connect()]) {
      await client.del("none");
      assert.deepEqual(await Promise.all([new Board(client, "none").top(1), client.quit()]), [
        [],
        "OK",
      ]);
    }
  });

  it("leave to the client a read that only its own login allows", async (t) => {
    await single.admin.call("ACL", "SETUSER", "reader", "on", ">secret", "~*", "+@all");
    await single.admin.call("ACL", "SETUSER", "default", "-hot.top");
    t.after(() => single.admin.call("ACL", "SETUSER", "default", "+@all"));
    const client = await createClient({ url: `redis://${HOST}:${single.port}` }).connect();
    t.after(() => client.close());
    await client.auth({ username: "reader", password: "secret" });
    assert.deepEqual(await new Board(client, "none").top(1), []);
  });

  it("are chosen by ioredis's `scaleReads` function", async (t) => {
    let asked = 0;
    const scaleReads = (nodes: Redis[]) => (asked++, nodes);
    const client = new Cluster([{ host: HOST, port: cluster[0].port }], { scaleReads });
    t.after(() => client.quit());
    await client.del("none");
    assert.deepEqual([await new Board(client, "none").top(1), asked], [[], 1]);
  });
});

it("finds the slot that the server does", async () => {
  for (const key of ["shop", "{a}:b", "a{}{b}", "a{b}{c}", "{{a}}", "a}{", "é".repeat(99), ""]) {
    assert.equal(slotOf(key), await cluster[0].admin.cluster("KEYSLOT", key), key);
  }
});
