// An item's score depends on that item alone, so a list is the shards' lists merged. A shard that
// applies a cap drops only items that the whole list drops too, so its capped list is enough.

import { UnsupportedError } from "../errors.js";
import type { Id, ListOptions, MovesOptions, PageOptions } from "../options.js";
import type { Details } from "../results.js";
import { keyOfValue, valuesOf } from "./fields.js";
import { checkedWindow, checkTiers } from "./limits.js";
import { byPlace, keyOf, rankByCounting, rankInTurn, type Row } from "./ranks.js";
import { scatter, sum, type Definition, type Shard, type Window } from "./shards.js";
import { page, walk, type Extent, type Start } from "./walk.js";

/** One list, read from the shards as a single board would give it. */
export class MergedList {
  readonly #window: Window;
  readonly #sharesRanks: boolean;

  constructor(
    readonly shards: readonly Shard[],
    readonly definition: Definition,
    readonly options: ListOptions & Pick<PageOptions, "around"> & MovesOptions,
  ) {
    this.#window = checkedWindow(definition, options);
    this.#sharesRanks = this.#window.ranks === "shared";
    if (this.#window.kind === "decay") {
      throw new UnsupportedError("Decay scores are rounded and moving, so shards can't be merged");
    }
    if (options.around !== undefined || options.moves) {
      throw new UnsupportedError("A split board has no `around` or `moves`");
    }
  }

  scores(count: number, start: Start): Promise<Row[]> {
    return page(count, start, this.options.cap ? this.#walkDetails : this.#walkScores);
  }

  async details(count: number, start: Start): Promise<Details<Buffer>[]> {
    checkTiers(this.#window);
    const rows = await page(count, start, this.#walkDetails);
    if (start.after && !this.options.cap) {
      // Unique ranks follow on from the first.
      await this.#rankByCounting(this.#sharesRanks ? rows : rows.slice(0, 1));
      if (!this.#sharesRanks) rankInTurn(rows, rows[0]?.rank ?? 1, false);
    }
    return rows;
  }

  async lookUp(items: readonly Id[]): Promise<(Details<Buffer> | null)[]> {
    checkTiers(this.#window);
    const rows = await this.mget(items);
    const listed = rows.flatMap((row) => (row?.rank ? [row] : []));
    const last = listed.toSorted(byPlace).at(-1);
    if (!this.options.cap) {
      await this.#rankByCounting(listed);
    } else if (last) {
      const above = await this.#walkDetails({ isEnough: (_, end) => byPlace(end, last) >= 0 });
      const ranks = new Map(above.map((row) => [keyOf(row.item), row.rank]));
      for (const row of listed) row.rank = ranks.get(keyOf(row.item)) ?? null;
    }
    return rows;
  }

  async length(): Promise<number> {
    if (this.options.cap) return (await this.whole()).length;
    return sum(await Promise.all(this.shards.map((shard) => shard.card(this.options))));
  }

  whole(): Promise<Details<Buffer>[]> {
    return this.#walkDetails({ isEnough: () => false });
  }

  /** Details as the shards give them, with ranks that are their own. */
  mget(items: readonly Id[]): Promise<(Details<Buffer> | null)[]> {
    return scatter(
      this.shards,
      items,
      (item) => item,
      (shard, own) => shard.mget(own, this.options),
    );
  }

  readonly #walkScores = (extent: Extent) =>
    walk(this.shards, extent, (shard, count, after) =>
      shard.topWithScores(count, { ...this.options, after }),
    );

  /** If it starts at the top, the rows get their ranks. */
  readonly #walkDetails = async (extent: Extent) => {
    // What a cap lets in depends on all that is above.
    const begin = this.options.cap ? undefined : extent.begin;
    const rows = await walk(
      this.shards,
      { ...extent, begin },
      (shard, count, after) => shard.topWithDetails(count, { ...this.options, after }),
      this.#capper(),
    );
    if (!begin) rankInTurn(rows, 1, this.#sharesRanks);
    return rows;
  };

  /** Says of each row in turn, from the top down, whether the cap lets it in. */
  #capper() {
    if (!this.options.cap) return undefined;
    const [field, most] = this.options.cap;
    const taken = new Map<string | number, number>();
    return (row: Details<Buffer>) => {
      const values = valuesOf(row, field, this.definition).map(keyOfValue);
      for (const value of values) taken.set(value, (taken.get(value) ?? 0) + 1);
      return values.every((value) => (taken.get(value) ?? 0) <= most);
    };
  }

  #rankByCounting(rows: Details<Buffer>[]): Promise<void> {
    return rankByCounting(this.shards, this.options, rows, this.#sharesRanks);
  }
}
