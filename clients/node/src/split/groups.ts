import type { GroupOptions } from "../options.js";
import type { Group } from "../results.js";
import { keyOfValue, valuesOf, type FieldValue } from "./fields.js";
import { checkPage, MOST_ROWS } from "./limits.js";
import type { MergedList } from "./list.js";
import { byPlace, keyOf } from "./ranks.js";
import { sum, type Shard } from "./shards.js";
import { LARGEST_PAGE } from "./walk.js";

type Part<Value> = Group<Value, Buffer>;
type Read<Value> = (shard: Shard, count: number, options: GroupOptions) => Promise<Part<Value>[]>;

export async function mergedGroups<Value extends FieldValue>(
  list: MergedList,
  read: Read<Value>,
  field: string,
  { count, offset, top }: { count: number; offset: number; top: number },
): Promise<Part<Value>[]> {
  checkPage(count, offset, top);
  const { cap } = list.options;
  const parts = await (cap ? ofEachItem(list, read, field) : ofEachShard(list, read, top));
  const page = addUp(parts)
    .sort(byScore)
    .slice(offset, offset + count);
  if (!cap) await sortTops(list, page);
  return page.map((group) => ({ ...group, top: group.top.slice(0, top) }));
}

/** All of them, since a group that is low on every shard can still be first overall. */
async function ofEachShard<Value extends FieldValue>(
  list: MergedList,
  read: Read<Value>,
  top: number,
) {
  const size = Math.max(1, Math.min(LARGEST_PAGE, Math.floor(MOST_ROWS / Math.max(top, 1))));
  const shares = list.shards.map(async (shard) => {
    const parts = new Map<string | number, Part<Value>>();
    for (let offset = 0; ; offset += size) {
      const page = await read(shard, size, { ...list.options, offset, top: top || undefined });
      for (const part of page) parts.set(keyOfValue(part.group), part);
      if (page.length < size) return [...parts.values()];
    }
  });
  return (await Promise.all(shares)).flat();
}

/** In the list's order. No shard knows which of its items the whole list's cap lets in. */
async function ofEachItem<Value>(list: MergedList, read: Read<Value>, field: string) {
  // The server checks the field.
  await read(list.shards[0] as Shard, 0, list.options);
  return (await list.whole()).flatMap((row) =>
    valuesOf(row, field, list.definition).map((value) => ({
      group: value as Value,
      score: row.score,
      items: 1,
      top: [row.item],
    })),
  );
}

function addUp<Value extends FieldValue>(parts: Part<Value>[]): Part<Value>[] {
  const byValue = new Map<string | number, { group: Value; parts: Part<Value>[] }>();
  for (const part of parts) {
    const same = byValue.get(keyOfValue(part.group)) ?? { group: part.group, parts: [] };
    same.parts.push(part);
    byValue.set(keyOfValue(part.group), same);
  }
  return Array.from(byValue.values(), ({ group, parts }) => ({
    group,
    score: sumOfScores(parts.map(({ score }) => score)),
    items: sum(parts.map(({ items }) => items)),
    top: parts.flatMap(({ top }) => top),
  }));
}

/** Fractions are added apart, where a large total can't round them away. */
function sumOfScores(scores: number[]): number {
  const total = sum(scores.map(Math.trunc)) + sum(scores.map((score) => score % 1));
  return Number(total.toFixed(6));
}

function byScore(a: Part<FieldValue>, b: Part<FieldValue>): number {
  const [first, second] = [a.group, b.group];
  return (
    b.score - a.score ||
    (typeof first === "number" ? first - (second as number) : first.compare(second as Buffer))
  );
}

/** The shards name their best items, but not their scores. */
async function sortTops(list: MergedList, groups: Part<FieldValue>[]): Promise<void> {
  const items = new Map(groups.flatMap(({ top }) => top).map((item) => [keyOf(item), item]));
  const found = await list.mget([...items.values()]);
  const rows = new Map(found.flatMap((row) => (row ? [[keyOf(row.item), row]] : [])));
  for (const group of groups) {
    const own = group.top.flatMap((item) => rows.get(keyOf(item)) ?? []);
    group.top = own.sort(byPlace).map(({ item }) => item);
  }
}
