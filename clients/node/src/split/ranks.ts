import type { ListOptions } from "../options.js";
import type { Details, Scored } from "../results.js";
import { shardOf, type Shard } from "./shards.js";

export type Row = Scored<Buffer>;

/** The order of a list: best first, and ties by the bytes of their ids. */
export function byPlace(a: Row, b: Row): number {
  return b.score - a.score || a.item.compare(b.item);
}

/** A string for each id, by which a Map can tell them apart. */
export function keyOf(id: Buffer): string {
  return id.toString("latin1");
}

/** Ranks rows that follow one another on the list. */
export function rankInTurn(rows: Details<Buffer>[], first: number, sharesRanks: boolean): void {
  rows.forEach((row, index) => {
    const above = rows[index - 1];
    row.rank = sharesRanks && above?.score === row.score ? above.rank : first + index;
  });
}

/** Adds to each row's rank within its shard the items that the other shards have above it. */
export async function rankByCounting(
  shards: readonly Shard[],
  options: ListOptions,
  rows: Details<Buffer>[],
  sharesRanks: boolean,
): Promise<void> {
  await Promise.all(
    shards.map(async (shard) => {
      let length: Promise<number> | undefined;
      const countAbove = async (row: Row) => {
        // Just above a shared score, so that the items that have it are not counted.
        const after = sharesRanks ? { item: "-", score: nextUp(row.score) } : row;
        const [below] = await shard.topWithDetails(1, { ...options, after });
        return below ? (below.rank ?? 1) - 1 : (length ??= shard.card(options));
      };
      const asked = new Map<Row | number, Promise<number>>();
      const foreign = rows.filter((row) => shardOf(row.item, shards) !== shard);
      await Promise.all(
        foreign.map(async (row) => {
          const question = sharesRanks ? row.score : row;
          const answer = asked.get(question) ?? countAbove(row);
          asked.set(question, answer);
          const above = await answer;
          row.rank = (row.rank ?? 1) + above;
        }),
      );
    }),
  );
}

/** The least double above this one. */
function nextUp(value: number): number {
  if (value === 0) return Number.MIN_VALUE;
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, value);
  bits.setBigUint64(0, bits.getBigUint64(0) + (value > 0 ? 1n : -1n));
  return bits.getFloat64(0);
}
