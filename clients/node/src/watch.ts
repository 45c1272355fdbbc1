import { caller } from "./call.js";
import * as decode from "./decode.js";
import { Link, LOST } from "./link.js";
import type { WatchOptions } from "./options.js";
import type { Page } from "./pages.js";
import type { Update } from "./results.js";
import { stream } from "./stream.js";
import { lossless } from "./text.js";
import type { Transport } from "./transport/index.js";

/** A server looks at its timeouts only ten times a second, and connecting takes time too. */
const LEAST_PATIENCE = 1000;
/** A timer can't be set for twice as long. */
const LONGEST_POLL = 2 ** 30 - 1;

export function watch<Entry>(
  transport: Transport,
  binary: boolean,
  [args, entries]: Page<Entry>,
  { etag = "0", timeout = Infinity, poll = 10_000, signal }: WatchOptions,
): AsyncGenerator<Update<Entry>, void> {
  if (!(poll >= 1 && poll <= LONGEST_POLL)) {
    throw new RangeError(`poll must be from 1 to ${LONGEST_POLL}`);
  }
  const decodeUpdate = decode.optional((reply) => {
    const [etag, page] = reply as unknown[];
    return { etag: decode.text(etag), items: entries(page) };
  });

  return stream(signal, async function* (ended) {
    const link = new Link(transport, Math.max(2 * poll, LEAST_PATIENCE), ended);
    let deadline = performance.now() + timeout;
    do {
      // A timeout of 0 would wait without end.
      const wait = Math.max(1, Math.ceil(Math.min(poll, deadline - performance.now())));
      const update = await link.attempt((send) =>
        caller(lossless(send), transport.key, binary)(
          "HOT.BTOP",
          [etag, String(wait), ...args],
          decodeUpdate,
        ),
      );
      if (update && update !== LOST) {
        etag = update.etag;
        yield update;
        deadline = performance.now() + timeout;
      }
    } while (performance.now() < deadline);
  });
}
