// An item's score depends on that item alone, so a list is the shards' lists merged. A shard that
// applies a cap drops only items that the whole list drops too, so its capped list is enough.

import { listArguments, option } from "../arguments.js";
import * as decode from "../decode.js";
import { AS_MAPS, type DetailsForm } from "../details.js";
import { HotError } from "../errors.js";
import type { Id, ListOptions, PageOptions } from "../options.js";
import * as pages from "../pages.js";
import type { Details, Scored } from "../results.js";
import type { Reading } from "./reading.js";
import { byPlace, checkPage, LARGEST_PAGE, rowsOf, type Row } from "./rows.js";
import { deal, gather, sum } from "./shards.js";

type Read<Entry> = (count: number) => pages.Page<Entry>;

const FORM = AS_MAPS as DetailsForm<Buffer>;

/** One list, read from the shards as a single board would give it. */
export class MergedList {
  /** Those that choose the list, without those that choose a part of it. */
  readonly options: ListOptions;
  readonly #offset: PageOptions["offset"];
  readonly #after: PageOptions["after"];

  constructor(
    readonly reading: Reading,
    { offset, after, ...options }: PageOptions,
  ) {
    this.options = options;
    this.#offset = offset;
    this.#after = after;
  }

  async scores(count: number): Promise<Scored<Buffer>[]> {
    const { page } = await this.#page(this.#readScores, count);
    return page.map(({ entry }) => entry);
  }

  async details(count: number): Promise<Details<Buffer>[]> {
    const { rows, page } = await this.#page(this.#readDetails, count);
    let ranks = ranksFromTop(rows);
    if (rows.length && this.#after && !this.options.cap) {
      // A tie may have begun above the page. The ranks after that tie follow one another.
      const tied = ranks.lastIndexOf(1) + 1;
      const anchors = rows.filter((_, index) => index === 0 || index === tied);
      const [first = 0, second = 0] = await this.#countRanks(anchors);
      ranks = ranks.map((rank) => (rank === 1 ? first : second + rank - (tied + 1)));
    }
    setRanks(rows, ranks);
    return page.map(({ entry }) => entry);
  }

  async lookUp(items: readonly Id[]): Promise<Details<Buffer>[]> {
    const shares = deal(this.reading.shards, items, (item) => item);
    const answers = await this.reading.ask((shard) => {
      const own = shares.get(shard) ?? [];
      const args = [String(own.length), ...own, ...listArguments(this.options)];
      // A shard that has none of the items is asked for an empty page, and so for its time.
      return [own.length ? "HOT.MGET" : "HOT.TOP", args, FORM.page];
    });
    const listed = answers.flatMap(rowsOf).sort(byPlace);
    if (listed.length) {
      setRanks(
        listed,
        await (this.options.cap ? this.#findRanks(listed) : this.#countRanks(listed)),
      );
    }
    const replies = answers.map(({ reply }) => reply);
    return gather(items, replies);
  }

  async length(): Promise<number> {
    if (this.options.cap) return (await this.whole()).length;
    return sum((await this.#card()).map(({ reply }) => reply));
  }

  whole(groupBy?: string): Promise<Row<Scored<Buffer>>[]> {
    return this.#walk(this.#readScores, LARGEST_PAGE, () => false, groupBy);
  }

  readonly #readScores = (count: number) =>
    pages.ofScores(FORM, count, { ...this.options, after: this.#after });

  readonly #readDetails = (count: number) =>
    pages.ofDetails(FORM, count, { ...this.options, after: this.#after });

  /** Gives all the rows that had to be read, and the page among them. */
  async #page<Entry extends Scored<Buffer>>(read: Read<Entry>, count: number) {
    if (this.#after && this.#offset !== undefined) {
      throw new HotError("ERR", "ERR a page starts either after an item or at an offset");
    }
    const start = this.#offset ?? 0;
    checkPage(count, start);
    const cut = (rows: Row<Entry>[]) =>
      rows.filter(({ skip }) => !skip).slice(start, start + count);
    const size = Math.max(1, start + count);
    const rows = await this.#walk(read, size, (rows) => cut(rows).length === count);
    return { rows, page: cut(rows) };
  }

  /** Reads on until `isEnough` accepts the rows, which are complete down to the place `end`. */
  async #walk<Entry extends Scored<Buffer>>(
    read: Read<Entry>,
    firstSize: number,
    isEnough: (rows: Row<Entry>[], end: string) => boolean,
    groupBy?: string,
  ): Promise<Row<Entry>[]> {
    // An item whose score falls between two rounds is read twice, and must be listed once.
    const rows = new Map<string, Row<Entry>>();
    const taken = new Map<string, number>();
    const [, most = Infinity] = this.options.cap ?? [];
    for (let size = firstSize, past: string | undefined; ; size *= 4) {
      const count = Math.min(size, LARGEST_PAGE);
      const [args, entries] = read(count);
      args.push(...option("GROUPBY", groupBy), ...option("PAST", past));
      const shares = (await this.reading.ask(() => ["HOT.TOP", args, entries])).map(rowsOf);
      // Below the highest end of a full page, that shard may have more.
      const [end] = shares.flatMap((share) => share.slice(count - 1)).sort(byPlace);
      for (const row of shares.flat().sort(byPlace)) {
        if ((end && row.place > end.place) || rows.has(idOf(row))) continue;
        if (row.cap !== null) {
          const above = taken.get(row.cap) ?? 0;
          if (above >= most) continue;
          taken.set(row.cap, above + 1);
        }
        rows.set(idOf(row), row);
      }
      if (!end || isEnough([...rows.values()], end.place)) return [...rows.values()];
      past = end.place;
    }
  }

  #card(more: string[] = []) {
    const args = [...listArguments(this.options), ...more];
    return this.reading.ask(() => ["HOT.CARD", args, decode.number]);
  }

  async #countRanks(listed: Row<Details<Buffer>>[]): Promise<number[]> {
    const answers = await this.#card(listed.flatMap(({ place }) => ["ABOVE", place]));
    return listed.map((_, index) => 1 + sum(answers.map(({ rows }) => decode.number(rows[index]))));
  }

  /** What a cap lets in depends on all that is above, so the list is read from its top. */
  async #findRanks(listed: Row<Details<Buffer>>[]): Promise<(number | undefined)[]> {
    const isEnough = (_: unknown, end: string) => listed.every(({ place }) => place <= end);
    const above = await this.#walk(this.#readScores, 100, isEnough);
    const ranks = ranksFromTop(above);
    const byId = new Map(above.map((row, index) => [idOf(row), ranks[index]]));
    return listed.map((row) => byId.get(idOf(row)));
  }
}

/** A string for each id, by which a Map can tell them apart. */
function idOf({ entry }: Row<Scored<Buffer>>): string {
  return entry.item.toString("latin1");
}

function ranksFromTop(rows: Row<unknown>[]): number[] {
  let rank = 0;
  return rows.map(({ tie }, index) => (rank = tie === rows[index - 1]?.tie ? rank : index + 1));
}

function setRanks(rows: Row<Details<Buffer>>[], ranks: (number | undefined)[]): void {
  rows.forEach(({ entry }, index) => (entry.rank = ranks[index] ?? null));
}
