import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { it } from "node:test";
import { promisify } from "node:util";
import { createClient } from "redis";
import { Board } from "../src/index.js";
import { startHotServer } from "../src/testing.js";
import { until } from "./servers.js";

async function isStopped(url: string): Promise<boolean> {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname);
  return once(socket, "connect").then(
    () => !socket.destroy(),
    () => true,
  );
}

it("moves the clock past a midnight after a day of 25 hours", async () => {
  const server = await startHotServer();
  const client = await createClient({ url: server.url }).connect();
  await server.setTime(new Date("2024-10-26T23:10:00Z"));
  const shop = new Board(client, "shop");
  const windows = { today: { kind: "calendar", period: "day", keep: 2 } };
  await shop.define({ timezone: "Europe/Lisbon", windows });
  await shop.view("kettle", "ann");

  await server.advance(24 * 3_600_000);
  assert.deepEqual(await shop.top(5), ["kettle"]);
  await server.advancePastMidnight("Europe/Lisbon");
  assert.deepEqual([await shop.top(5), await shop.top(5, { ago: 1 })], [[], ["kettle"]]);
  assert.match(server.now().toISOString(), /^2024-10-28T00:0/);
  await assert.rejects(server.advance(NaN), /clock was not set/);

  await client.close();
  await server.stop();
  assert.equal(await isStopped(server.url), true);
});

it("lets a process end that has not stopped its server, and stops that too", async () => {
  const testing = JSON.stringify(require.resolve("../src/testing.js"));
  const script = `require(${testing}).startHotServer().then((it) => console.log(it.url))`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--eval", script]);
  await until(() => isStopped(stdout.trim()));
});

it("says why a server did not start", async (t) => {
  await assert.rejects(startHotServer("--no-such-option", "1"), /serve failed: .*no-such-option/s);
  const { env } = process;
  t.after(() => (process.env = env));
  process.env = { ...env, HOT_PROGRAM: "/nowhere/redis-hot" };
  await assert.rejects(startHotServer(), /Can't run \/nowhere\/redis-hot.*HOT_PROGRAM/);
});
