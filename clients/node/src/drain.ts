import { setTimeout as sleep } from "node:timers/promises";
import { caller, type Call } from "./call.js";
import * as decode from "./decode.js";
import { rethrow } from "./errors.js";
import type { Guard } from "./guard.js";
import { Link, LOST } from "./link.js";
import type { BatchesOptions } from "./options.js";
import type { Batch } from "./results.js";
import { stream } from "./stream.js";
import { lossless } from "./text.js";
import type { Send, Transport } from "./transport/index.js";

const ROWS = 1000;
const PATIENCE = 10_000;
const REPLICA_WAIT = 1000;

export function drain<Id>(call: Call, count = ROWS): Promise<Batch<Id> | null> {
  return call("HOT.DRAIN", ["COUNT", String(count)], decode.optional(decode.batch<Id>));
}

export function ack(call: Call, batch: number): Promise<boolean> {
  return call("HOT.ACK", [String(batch)], decode.boolean);
}

export function batches<Id>(
  transport: Transport,
  guard: Guard,
  binary: boolean,
  { count = ROWS, interval = 1000, replicas = 0, untilEmpty, signal }: BatchesOptions,
): AsyncGenerator<Batch<Id>, void> {
  const callBy = (send: Send) => caller(lossless(guard(send)), transport.key, binary);
  const countCopies = (send: Send) =>
    send(["WAIT", String(replicas), String(REPLICA_WAIT)], false).then(decode.number, rethrow);

  return stream(signal, async function* (ended) {
    const link = new Link(transport, PATIENCE, ended);
    // Starting over after each loss keeps a batch's DRAIN, WAIT and ACK on one connection.
    for (;;) {
      const batch = await link.attempt((send) => drain<Id>(callBy(send), count));
      if (batch === LOST) continue;
      if (batch) {
        const copies = replicas && (await link.attempt(countCopies));
        if (copies === LOST || copies < replicas) continue;
        const { id } = batch;
        const isFull = batch.counts.length + batch.states.length >= count;
        yield batch;
        const acked = await link.attempt((send) => ack(callBy(send), id));
        if (acked === LOST || isFull || untilEmpty) continue;
      }
      if (untilEmpty) return;
      await sleep(interval, undefined, { signal: ended });
    }
  });
}
