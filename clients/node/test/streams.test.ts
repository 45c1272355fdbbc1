import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { Board } from "../src/index.js";
import { libraries, type Connected } from "./libraries.js";
import { startCluster, startServer, until, type Server } from "./servers.js";

const FOR_EVER = 1e8;

for (const cluster of [false, true]) {
  describe(cluster ? "a stream on a cluster" : "a stream", () => {
    let servers: [Server, ...Server[]];

    before(async () => {
      servers = cluster ? await startCluster() : [await startServer()];
    });
    after(() => Promise.all(servers.map((server) => server.stop())));

    /** Waits until so many connections have last sent a stream's command. */
    const untilStreams = (count: number) =>
      until(async () => {
        const lists = await Promise.all(servers.map(({ admin }) => admin.client("LIST")));
        return (lists.join().match(/cmd=hot\.(btop|drain)/gi)?.length ?? 0) === count;
      });

    for (const [library, connect] of Object.entries(libraries)) {
      describe(library, () => {
        let connected: Connected;
        let board: Board;

        beforeEach(async () => {
          await Promise.all(servers.map(({ admin }) => admin.flushall()));
          connected = await connect({ port: servers[0].port, cluster });
          board = new Board(connected.client, "shop");
          await board.define({ drain: true });
        });
        afterEach(() => {
          connected.close();
        });

        it("throws the reason of an abort in mid-wait, and disconnects", async () => {
          const controller = new AbortController();
          const updates = board.watch(1, { poll: FOR_EVER, signal: controller.signal });
          await updates.next();
          const waiting = updates.next();
          await untilStreams(1);
          controller.abort(new Error("enough"));
          await assert.rejects(waiting, /enough/);
          await untilStreams(0);
        });

        it("throws if aborted before or while it connects", async () => {
          const signal = AbortSignal.abort();
          await assert.rejects(board.watch(1, { signal }).next(), { name: "AbortError" });
          const controller = new AbortController();
          const connecting = board.watch(1, { signal: controller.signal }).next();
          controller.abort();
          await assert.rejects(connecting, { name: "AbortError" });
        });

        it("ends a wait on return(), and lets go of the signal", async () => {
          const { signal } = new AbortController();
          const updates = board.watch(1, { poll: FOR_EVER, signal });
          await updates.next();
          const waiting = updates.next();
          await untilStreams(1);
          await updates.return();
          assert.equal((await waiting).done, true);
          assert.deepEqual(getEventListeners(signal, "abort"), []);
          await untilStreams(0);
        });

        it("leaves open the batch that was in hand at an abort", async () => {
          await board.view("kettle", "ann");
          const controller = new AbortController();
          const batches = board.batches({ signal: controller.signal });
          const { value } = await batches.next();
          controller.abort();
          await untilStreams(0);
          await assert.rejects(batches.next(), { name: "AbortError" });
          assert.deepEqual(await board.drain(), value);
        });

        it("waits for a server that has no room for it", async () => {
          const setRoom = (room: number) =>
            Promise.all(servers.map(({ admin }) => admin.config("SET", "maxclients", room)));
          const refusals = async () => {
            const stats = await Promise.all(servers.map(({ admin }) => admin.info("stats")));
            return /rejected_connections:(?![01]\b)/.test(stats.join());
          };
          await Promise.all(servers.map(({ admin }) => admin.config("RESETSTAT")));
          await setRoom(1);
          const updates = board.watch(1);
          const [{ value }] = await Promise.all([
            updates.next(),
            until(refusals).finally(() => setRoom(100)),
          ]);
          await updates.return();
          assert.deepEqual(value?.items, []);
        });

        it("ends the drain loop's pause on an abort", async () => {
          const controller = new AbortController();
          const waiting = board.batches({ interval: FOR_EVER, signal: controller.signal }).next();
          await untilStreams(1);
          controller.abort();
          await assert.rejects(waiting, { name: "AbortError" });
        });
      });
    }
  });
}
