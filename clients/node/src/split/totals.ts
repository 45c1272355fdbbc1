import type { Totals } from "../results.js";

/** A count has at most this many. */
const DECIMALS = 6;

/** Wall clocks may stand in different periods. The rows are those of the latest clock. */
export function mergedTotals(replies: Totals[][]): Totals[] {
  const end = (rows: Totals[]) => Number(rows.at(-1)?.start);
  const latest = replies.reduce((best, rows) => (end(rows) > end(best) ? rows : best));
  const byStart = replies.map((rows) => new Map(rows.map((it) => [Number(it.start), it.sums])));
  return latest.map(({ start, sums }) => {
    const total = (signal: string) =>
      addUp(byStart.map((shard) => shard.get(Number(start))?.[signal] ?? 0));
    return { start, sums: Object.fromEntries(Object.keys(sums).map((it) => [it, total(it)])) };
  });
}

function addUp(parts: number[]): number {
  const total = parts.reduce((sum, part) => sum + millionths(part), 0n);
  return Number(`${String(total)}e-${String(DECIMALS)}`);
}

/** A double's shortest spelling is the decimal that the shard has, so nothing is rounded twice. */
function millionths(part: number): bigint {
  const [whole = "", fraction = ""] = String(Number.isInteger(part) ? BigInt(part) : part).split(
    ".",
  );
  return BigInt(whole + fraction.padEnd(DECIMALS, "0"));
}
