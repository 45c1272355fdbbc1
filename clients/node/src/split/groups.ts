import { listArguments, option } from "../arguments.js";
import * as decode from "../decode.js";
import type { Group } from "../results.js";
import type { MergedList } from "./list.js";
import type { Answer, Question } from "./reading.js";
import { ascending, byPlace, checkPage, LARGEST_PAGE, MOST_ROWS } from "./rows.js";
import { sum } from "./shards.js";

/** Some of a group's items. */
interface Part {
  /** Identifies the group, and breaks ties between groups. */
  order: string;
  /** The group's value, not yet decoded. */
  group: unknown;
  score: number;
  items: number;
  top: { place: string; item: Buffer }[];
}

type RawGroup = Group<unknown, Buffer>;

export async function mergedGroups(
  list: MergedList,
  field: string,
  { count, offset, top }: { count: number; offset: number; top: number },
): Promise<RawGroup[]> {
  checkPage(count, offset, top);
  const parts = await (list.options.cap ? ofEachItem(list, field) : ofEachShard(list, field, top));
  const byOrder = new Map<string, Part[]>();
  for (const part of parts.sort((a, b) => ascending(a.order, b.order))) {
    const same = byOrder.get(part.order) ?? [];
    same.push(part);
    byOrder.set(part.order, same);
  }
  return Array.from(byOrder.values(), (same) => addUp(same, top))
    .sort((a, b) => b.score - a.score)
    .slice(offset, offset + count);
}

/** Reads all groups, since one that is low on every shard can still be first overall. */
async function ofEachShard({ reading, options }: MergedList, field: string, top: number) {
  const size = Math.max(1, Math.min(LARGEST_PAGE, Math.floor(MOST_ROWS / Math.max(top, 1))));
  const pageAt = (offset: number) => (): Question<RawGroup[]> => [
    "HOT.GROUPS",
    [
      field,
      String(size),
      ...option("TOP", top || undefined),
      ...listArguments({ ...options, offset }),
    ],
    decode.array(decode.group((value) => value)),
  ];
  const firstPages = await reading.ask(pageAt(0));
  const shares = reading.shards.map(async (shard, index) => {
    // A group that moves between two pages must not count twice.
    const parts = new Map<string, Part>();
    let page = firstPages.slice(index, index + 1).flatMap(partsOf);
    for (let offset = size; ; offset += size) {
      for (const part of page) parts.set(part.order, part);
      if (page.length < size) return [...parts.values()];
      page = (await reading.ask(pageAt(offset), [shard])).flatMap(partsOf);
    }
  });
  return (await Promise.all(shares)).flat();
}

function partsOf({ rows, reply }: Answer<RawGroup[]>): Part[] {
  return reply.map(({ group, items, top }, index) => {
    const [order, score, places] = rows[index] as [unknown, unknown, unknown[]];
    const best = top.map((item, at) => ({ place: decode.text(places[at]), item }));
    return { order: decode.text(order), group, score: decode.number(score), items, top: best };
  });
}

/** Reads all items, since no shard knows which of its own the whole list's cap lets in. */
async function ofEachItem(list: MergedList, field: string): Promise<Part[]> {
  return (await list.whole(field)).flatMap(({ entry: { item }, place, groups }) =>
    groups.map(([order, group, score]) => ({
      order: decode.text(order),
      group,
      score: decode.number(score),
      items: 1,
      top: [{ place, item }],
    })),
  );
}

function addUp(parts: Part[], top: number): RawGroup {
  const scores = parts.map(({ score }) => score);
  // Fractions are added apart, where a large total can't round them away.
  const total = sum(scores.map(Math.trunc)) + sum(scores.map((score) => score % 1));
  const best = parts.flatMap((part) => part.top).sort(byPlace);
  return {
    group: parts[0]?.group,
    score: Number(total.toFixed(6)),
    items: sum(parts.map(({ items }) => items)),
    top: best.slice(0, top).map(({ item }) => item),
  };
}
