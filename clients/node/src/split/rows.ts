import * as decode from "../decode.js";
import { HotError } from "../errors.js";
import type { Answer } from "./reading.js";

export const MOST_ROWS = 10_000;
export const LARGEST_PAGE = 1000;

/** An entry of a shard's reply, and what the shard says about merging it. */
export interface Row<Entry> {
  entry: Entry;
  /** The whole list is in ascending order of this. */
  place: string;
  /** Rows that share a rank have the same. */
  tie: string;
  /** Rows that count toward one cap have the same. */
  cap: string | null;
  /** Whether the row is at or above the caller's `after`. */
  skip: boolean;
  groups: unknown[][];
}

/** One shard's rows. An item that is not on its list has none. */
export function rowsOf<Entry>({ rows, reply }: Answer<Entry[]>): Row<Entry>[] {
  return rows.flatMap((row, index) => {
    if (!row) return [];
    const [place, tie, cap, skip, groups] = row as unknown[];
    return {
      entry: reply[index] as Entry,
      place: decode.text(place),
      tie: decode.text(tie),
      cap: decode.optional(decode.text)(cap),
      skip: decode.boolean(skip),
      groups: groups as unknown[][],
    };
  });
}

export function ascending(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function byPlace(a: { place: string }, b: { place: string }): number {
  return ascending(a.place, b.place);
}

/** The shards are asked for other pages than the caller's, so they can't check it. */
export function checkPage(count: number, offset: number, width = 1): void {
  const areCounts = [count, offset, width].every((n) => Number.isInteger(n) && n >= 0);
  if (!areCounts || count * Math.max(width, 1) > MOST_ROWS) {
    const message = `ERR a page has 0 to ${MOST_ROWS} rows, and its offset can't be negative`;
    throw new HotError("ERR", message);
  }
}
