// Which shard has an item.

import { crc32 } from "node:zlib";
import type { Id } from "../options.js";
import { unescaped } from "../text.js";

export function shardOf<Shard>(item: Id, shards: readonly Shard[]): Shard {
  return shards[crc32(unescaped(item)) % shards.length] as Shard;
}

/** Deals entries out by their items. A shard that gets none is left out. */
export function deal<Shard, Entry>(
  shards: readonly Shard[],
  entries: Iterable<Entry>,
  itemOf: (entry: Entry) => Id,
): Map<Shard, Entry[]> {
  const shares = new Map<Shard, Entry[]>();
  for (const entry of entries) {
    const shard = shardOf(itemOf(entry), shards);
    const share = shares.get(shard) ?? [];
    share.push(entry);
    shares.set(shard, share);
  }
  return shares;
}

/** Takes each shard's answers about its share, and puts them back in the order of the items. */
export function gather<Answer>(items: readonly Id[], answers: readonly Answer[][]): Answer[] {
  const remaining = answers.map((share) => share.values());
  return items.map((item) => shardOf(item, remaining).next().value as Answer);
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
