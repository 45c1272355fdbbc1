// Asks the shards for replies that can be merged, all as of one time.

import { flag } from "../arguments.js";
import type { Call } from "../call.js";
import * as decode from "../decode.js";
import { HotError, rethrow, UnsupportedError } from "../errors.js";
import type { Argument } from "../transport/index.js";
import type { Layout } from "./layout.js";

export type Question<Reply> = [name: string, args: Argument[], decode: decode.Decoder<Reply>];

export interface Answer<Reply> {
  /** What merging needs to know of each row of the reply. */
  rows: unknown[];
  reply: Reply;
  hasEventClock: boolean;
}

/** One read of a split board, which may take several rounds of commands. */
export class Reading {
  readonly #layout: Layout;
  #time?: number;

  /** Each of `shards` sends a command to one shard, and gives ids as bytes. */
  constructor(
    layout: Layout,
    readonly shards: readonly Call[],
  ) {
    this.#layout = layout;
  }

  /** Sends one round. The first round fixes the time of the shards that it goes to. */
  async ask<Reply>(
    question: (shard: Call) => Question<Reply>,
    shards = this.shards,
  ): Promise<Answer<Reply>[]> {
    try {
      let envelopes = await Promise.all(shards.map((shard) => this.#send(shard, question(shard))));
      if (this.#time === undefined) {
        const latest = (this.#time = Math.max(...envelopes.map(({ now }) => now)));
        const caughtUp = envelopes.map(async (envelope) => {
          const { shard, now, rule } = envelope;
          if (now === latest || rule === "none") return envelope;
          if (rule === "tick") await shard("HOT.TICK", [String(latest)], decode.nothing);
          return this.#send(shard, question(shard));
        });
        envelopes = await Promise.all(caughtUp);
      }
      return envelopes.map(({ open }) => open());
    } catch (error) {
      if (error instanceof HotError && error.message.startsWith("ERR a split board")) {
        throw new UnsupportedError(error.message, { cause: error });
      }
      throw error;
    }
  }

  /** Brings event clocks to the latest among them, for a write that depends on the time. */
  async alignClocks(): Promise<void> {
    await this.ask(() => ["HOT.TOP", ["0"], decode.nothing]);
  }

  #send<Reply>(shard: Call, [name, args, read]: Question<Reply>) {
    // Once the shards are defined, a default board among them has replaced one that was lost.
    const guard = flag("NOMKBOARD", this.#layout.isChecked());
    return shard(name, [...args, "MERGEABLE", String(this.#time ?? 0), ...guard], (envelope) => {
      const [now, rule, error, rows, reply] = envelope as unknown[];
      const open = (): Answer<Reply> =>
        error
          ? rethrow(new Error(decode.text(error)))
          : {
              rows: rows as unknown[],
              reply: read(reply),
              hasEventClock: decode.text(rule) === "tick",
            };
      return { shard, now: decode.number(now), rule: decode.text(rule), open };
    });
  }
}
