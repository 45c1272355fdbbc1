// Reading the shards' lists side by side, in the order of the whole.

import { HotError } from "../errors.js";
import type { PageOptions } from "../options.js";
import { unescaped } from "../text.js";
import { checkPage } from "./limits.js";
import { byPlace, keyOf, type Row } from "./ranks.js";
import type { Shard } from "./shards.js";

export const LARGEST_PAGE = 1000;

export type Start = Pick<PageOptions, "offset" | "after">;

export interface Extent {
  /** The row to start after, if not at the top. */
  begin?: Row;
  /** How many rows to ask each shard for at first. */
  size?: number;
  /** Given the rows so far, which are all that there are down to `end`. */
  isEnough: (rows: Row[], end: Row) => boolean;
}

export async function walk<Read extends Row>(
  shards: readonly Shard[],
  { begin, size = 100, isEnough }: Extent,
  read: (shard: Shard, count: number, after?: Row) => Promise<Read[]>,
  admits: (row: Read) => boolean = () => true,
): Promise<Read[]> {
  const rows: Read[] = [];
  // An item whose score falls between two rounds is read twice.
  const seen = new Set<string>();
  for (let after = begin; ; size *= 4) {
    const count = Math.min(size, LARGEST_PAGE);
    const pages = await Promise.all(shards.map((shard) => read(shard, count, after)));
    // Below the highest end of a full page, that shard may have more.
    const [end] = pages.flatMap((page) => page.slice(count - 1)).sort(byPlace);
    for (const row of pages.flat().sort(byPlace)) {
      if (end && byPlace(row, end) > 0) break;
      if (seen.has(keyOf(row.item)) || !admits(row)) continue;
      seen.add(keyOf(row.item));
      rows.push(row);
    }
    if (!end || isEnough(rows, end)) return rows;
    after = end;
  }
}

/** One page, cut from a walk that goes just far enough. */
export async function page<Read extends Row>(
  count: number,
  { offset, after }: Start,
  walkOver: (extent: Extent) => Promise<Read[]>,
): Promise<Read[]> {
  if (after && offset !== undefined) {
    throw new HotError("ERR", "ERR a page starts either after an item or at an offset");
  }
  const skipped = offset ?? 0;
  checkPage(count, skipped);
  const begin = after && { item: Buffer.from(unescaped(after.item)), score: after.score };
  const wanted = <Each extends Row>(rows: Each[]) =>
    begin ? rows.filter((row) => byPlace(row, begin) > 0) : rows.slice(skipped);
  const rows = await walkOver({
    begin,
    size: Math.max(1, skipped + count),
    isEnough: (rows) => wanted(rows).length >= count,
  });
  return wanted(rows).slice(0, count);
}
