import { setTimeout as sleep } from "node:timers/promises";
import { option } from "./arguments.js";
import { caller, type Call } from "./call.js";
import * as decode from "./decode.js";
import { HotError, rethrow } from "./errors.js";
import type { Guard } from "./guard.js";
import { Link, LOST } from "./link.js";
import type { BatchesOptions, DrainOptions } from "./options.js";
import type { Batch } from "./results.js";
import { stream } from "./stream.js";
import { lossless } from "./text.js";
import type { Send, Transport } from "./transport/index.js";

const ROWS = 1000;
const PATIENCE = 10_000;
const REPLICA_WAIT = 1000;

export function drain<Id>(
  call: Call,
  { count = ROWS, after }: DrainOptions,
): Promise<Batch<Id> | null> {
  const read = decode.optional((reply) => decode.batch<Id>(reply, after ?? null));
  return call("HOT.DRAIN", [...option("AFTER", after), "COUNT", String(count)], read);
}

export function ack(call: Call, batch: number): Promise<boolean> {
  return call("HOT.ACK", [String(batch)], decode.boolean);
}

export function batches<Id>(
  transport: Transport,
  guard: Guard,
  binary: boolean,
  { count = ROWS, interval = 1000, replicas = 0, untilEmpty, cursor, signal }: BatchesOptions,
): AsyncGenerator<Batch<Id>, void> {
  if (cursor !== undefined && typeof cursor !== "function") {
    throw new TypeError("cursor must be a function that reads the stored cursor");
  }
  const callBy = (send: Send) => caller(lossless(guard(send)), transport.key, binary);
  const countCopies = (send: Send) =>
    send(["WAIT", String(replicas), String(REPLICA_WAIT)], false).then(decode.number, rethrow);

  return stream(signal, async function* (ended) {
    const link = new Link(transport, PATIENCE, ended);
    const pause = () => sleep(interval, undefined, { signal: ended });
    let given: Batch<Id> | undefined;
    // Starting over after each loss keeps a batch's DRAIN, WAIT and ACK on one connection.
    for (;;) {
      ended.throwIfAborted();
      const after = await stored(cursor);
      const wasLeft = given && given.after === after && given.cursor !== after;
      given = undefined;
      if (wasLeft) {
        // The batch was not committed and will come again, which must not be a busy loop.
        await pause();
        continue;
      }
      let batch;
      try {
        batch = await link.attempt((send) => drain<Id>(callBy(send), { count, after }));
      } catch (error) {
        // All is well if another consumer has moved the cursor since it was read.
        const isStale = error instanceof HotError && error.code === "STALE";
        if (isStale && (await stored(cursor)) !== after) continue;
        throw error;
      }
      if (batch === LOST) continue;
      if (batch) {
        const copies = replicas && (await link.attempt(countCopies));
        if (copies === LOST || copies < replicas) continue;
        const { id } = batch;
        const rows = batch.counts.length + batch.states.length;
        given = { ...batch };
        yield batch;
        const isLost = !cursor && (await link.attempt((send) => ack(callBy(send), id))) === LOST;
        if (isLost || rows === 0 || rows >= count || untilEmpty) continue;
      }
      if (untilEmpty) return;
      await pause();
    }
  });
}

async function stored(read: BatchesOptions["cursor"]): Promise<string | undefined> {
  if (!read) return undefined;
  const cursor: unknown = await read();
  // Taken for "0", a missing cursor would bring the same batch again and again.
  if (typeof cursor === "string") return cursor;
  throw new TypeError(
    `The stored cursor must be a string, "0" at first, and not ${String(cursor)}`,
  );
}
