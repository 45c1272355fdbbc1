// Which shard has an item, and what the shards must agree on before a read.

import { crc32 } from "node:zlib";
import type { Board } from "../board.js";
import { HotError } from "../errors.js";
import type { Id } from "../options.js";
import type { Info } from "../results.js";
import { unescaped } from "../text.js";
import type { Layout } from "./layout.js";

/** Merging goes by bytes, whatever form the user wants ids in. */
export type Shard = Board<true>;

export interface Window {
  kind?: string;
  ranks?: string;
  tiers?: { by: string } | null;
}

/** The parts of a board's definition on which merging depends. */
export interface Definition {
  clock: string;
  default_window: string;
  windows: Record<string, Window>;
  fields?: Record<string, string>;
}

export function shardOf<T>(item: Id, shards: readonly T[]): T {
  return shards[crc32(unescaped(item)) % shards.length] as T;
}

/** Deals entries out by their items. A shard that gets none is left out. */
export function deal<Entry>(
  shards: readonly Shard[],
  entries: Iterable<Entry>,
  itemOf: (entry: Entry) => Id,
): [Shard, Entry[]][] {
  const shares = new Map<Shard, Entry[]>();
  for (const entry of entries) {
    const shard = shardOf(itemOf(entry), shards);
    const share = shares.get(shard) ?? [];
    share.push(entry);
    shares.set(shard, share);
  }
  return [...shares];
}

/** Asks each shard about its share of the entries, and puts the answers back in order. */
export async function scatter<Entry, Answer>(
  shards: readonly Shard[],
  entries: readonly Entry[],
  itemOf: (entry: Entry) => Id,
  ask: (shard: Shard, share: Entry[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  const answers = new Array<Answer>(entries.length);
  const shares = deal(shards, entries.entries(), ([, entry]) => itemOf(entry));
  await Promise.all(
    shares.map(async ([shard, share]) => {
      const own = await ask(
        shard,
        share.map(([, entry]) => entry),
      );
      share.forEach(([index], at) => (answers[index] = own[at] as Answer));
    }),
  );
  return answers;
}

/** Brings event clocks to the latest among them, and returns the board's definition. */
export async function settle(layout: Layout, shards: readonly Shard[]): Promise<Definition> {
  const [first] = await infosOf(layout, shards.slice(0, 1));
  const definition = first?.definition as unknown as Definition;
  if (definition.clock === "event") {
    const times = (await infosOf(layout, shards)).map(({ now }) => now.getTime());
    const latest = Math.max(...times);
    const behind = shards.filter((_, index) => times[index] !== latest);
    await Promise.all(behind.map((shard) => shard.tick(latest)));
  }
  return definition;
}

async function infosOf(layout: Layout, shards: readonly Shard[]): Promise<Info[]> {
  const read = () => Promise.all(shards.map((shard) => shard.info()));
  if (layout.isReady()) {
    try {
      const infos = await read();
      if (infos.every(({ defined }) => defined)) return infos;
    } catch (error) {
      if (!(error instanceof HotError && error.code === "NOBOARD")) throw error;
    }
  }
  await layout.restore();
  return read();
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
