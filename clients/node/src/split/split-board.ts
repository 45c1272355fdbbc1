import { listArguments, several, totalsArguments } from "../arguments.js";
import { Board } from "../board.js";
import { caller, type Call } from "../call.js";
import * as decode from "../decode.js";
import { UnsupportedError, type HotError } from "../errors.js";
import { guardFor } from "../guard.js";
import { IdForm } from "../ids.js";
import { paginate } from "../iterators.js";
import type * as O from "../options.js";
import type { Id, Time } from "../options.js";
import type * as R from "../results.js";
import type { ReturnedId } from "../results.js";
import { transportFor, type Client } from "../transport/index.js";
import { mergedGroups } from "./groups.js";
import { Layout, LAYOUT } from "./layout.js";
import { MergedList } from "./list.js";
import { Reading, type Question } from "./reading.js";
import { byPlace, checkPage, rowsOf } from "./rows.js";
import { deal, gather, shardOf, sum } from "./shards.js";
import { mergedTotals } from "./totals.js";

/**
 * One board over the keys `name:0` to `name:N-1`, where N is fixed for the life of the data. Each
 * method gives what that of a single `Board` would, or else throws an `UnsupportedError`.
 */
export class SplitBoard<Binary extends boolean = false> {
  readonly shards: readonly Board<Binary>[];
  readonly #layout: Layout;
  readonly #calls: readonly Call[];
  readonly #form: IdForm<ReturnedId<Binary>>;

  constructor(client: Client, name: string, shards: number, options: O.BoardOptions<Binary> = {}) {
    if (!Number.isInteger(shards) || shards < 1) {
      throw new RangeError("shards must be a whole number, and at least 1");
    }
    this.#layout = Layout.of(client, name, shards);
    const { keys } = this.#layout;
    const asShard = { [LAYOUT]: this.#layout };
    this.shards = keys.map((key) => new Board(client, key, { ...options, ...asShard }));
    this.#calls = keys.map((key) => {
      const transport = transportFor(client, key);
      return caller(guardFor(client, key, this.#layout)(transport.send), transport.key, true);
    });
    this.#form = new IdForm(options.binary ?? false);
  }

  /** The board that has this item. */
  shard(item: Id): Board<Binary> {
    return shardOf(item, this.shards);
  }

  /** Creates or updates every shard. */
  async define(definition: O.Definition, options?: O.ForceOptions): Promise<void> {
    await this.#layout.define(definition, options?.force);
  }

  async tick(time?: Time, options?: O.ForceOptions): Promise<Date> {
    const times = await this.#onAll((shard) => shard.tick(time, options));
    return new Date(Math.max(...times.map(Number)));
  }

  async clear(window: string, options?: O.ClearOptions): Promise<void> {
    await this.#reading().alignClocks();
    await this.#onAll((shard) => shard.clear(window, options));
  }

  async view(item: Id, actor: Id, options?: O.EventOptions): Promise<boolean> {
    return this.shard(item).view(item, actor, options);
  }

  async like(item: Id, actor: Id, options?: O.EventOptions): Promise<boolean> {
    return this.shard(item).like(item, actor, options);
  }

  async unlike(item: Id, actor: Id, options?: O.EventOptions): Promise<boolean> {
    return this.shard(item).unlike(item, actor, options);
  }

  async rate(item: Id, actor: Id, value: O.Amount, options?: O.EventOptions): Promise<boolean> {
    return this.shard(item).rate(item, actor, value, options);
  }

  async add(signal: string, item: Id, actor: Id, options?: O.AddOptions): Promise<boolean> {
    return this.shard(item).add(signal, item, actor, options);
  }

  async undo(signal: string, item: Id, actor: Id, options?: O.EventOptions): Promise<boolean> {
    return this.shard(item).undo(signal, item, actor, options);
  }

  async madd(
    signal: string,
    events: readonly O.Event[],
    options?: O.EventOptions,
  ): Promise<(R.Outcome | HotError)[]> {
    const shares = deal(this.shards, events, ([item]) => item);
    const outcomes = await this.#onAll((shard) =>
      shard.madd(signal, shares.get(shard) ?? [], options),
    );
    const items = events.map(([item]) => item);
    return gather(items, outcomes);
  }

  async top(count: number, options: O.SplitPageOptions = {}): Promise<ReturnedId<Binary>[]> {
    return (await this.topWithScores(count, options)).map(({ item }) => item);
  }

  async topWithScores(
    count: number,
    options: O.SplitPageOptions = {},
  ): Promise<R.Scored<ReturnedId<Binary>>[]> {
    return (await this.#list(options).scores(count)).map(this.#form.scored);
  }

  async topWithDetails(
    count: number,
    options: O.SplitPageOptions = {},
  ): Promise<R.Details<ReturnedId<Binary>>[]> {
    return (await this.#list(options).details(count)).map(this.#form.details);
  }

  topIterator(
    options: O.ListOptions & O.IteratorOptions = {},
  ): AsyncGenerator<R.Scored<ReturnedId<Binary>>, void> {
    return paginate((count, page) => this.#list(page).scores(count), this.#form.scored, options);
  }

  topIteratorWithDetails(
    options: O.ListOptions & O.IteratorOptions = {},
  ): AsyncGenerator<R.Details<ReturnedId<Binary>>, void> {
    return paginate((count, page) => this.#list(page).details(count), this.#form.details, options);
  }

  async get(item: Id, options: O.ListOptions = {}): Promise<R.Details<ReturnedId<Binary>> | null> {
    const [details = null] = await this.mget([item], options);
    return details;
  }

  async mget(
    items: readonly Id[],
    options: O.ListOptions = {},
  ): Promise<(R.Details<ReturnedId<Binary>> | null)[]> {
    return (await this.#list(options).lookUp(several(items))).map(this.#form.details);
  }

  async card(options: O.ListOptions = {}): Promise<number> {
    return this.#list(options).length();
  }

  async groups(
    field: string,
    count: number,
    options: O.GroupOptions = {},
  ): Promise<R.Group<ReturnedId<Binary>, ReturnedId<Binary>>[]> {
    return this.#groups(field, count, options, (value) => this.#form.id(decode.bytes(value)));
  }

  async numberGroups(
    field: string,
    count: number,
    options: O.GroupOptions = {},
  ): Promise<R.Group<number, ReturnedId<Binary>>[]> {
    return this.#groups(field, count, options, decode.number);
  }

  async history(item: Id, options?: O.HistoryOptions): Promise<R.Point[]> {
    return this.shard(item).history(item, options);
  }

  async totals(options: O.TotalsOptions = {}): Promise<R.Totals[]> {
    const args = totalsArguments(options);
    const question = (): Question<R.Totals[]> => ["HOT.TOTALS", args, decode.array(decode.totals)];
    const own = options.item === undefined ? undefined : [shardOf(options.item, this.#calls)];
    let answers = await this.#reading().ask(question, own);
    // Another shard's events may have begun a period that this shard has not seen.
    if (own && answers[0]?.hasEventClock) answers = await this.#reading().ask(question);
    return mergedTotals(answers.map(({ reply }) => reply));
  }

  async *scan(options?: O.IteratorOptions): AsyncGenerator<ReturnedId<Binary>, void> {
    for (const shard of this.shards) yield* shard.scan(options);
  }

  async set(item: Id, update: O.ItemUpdate): Promise<boolean> {
    return this.shard(item).set(item, update);
  }

  async hide(items: readonly Id[]): Promise<number> {
    return sum(await this.#onOwn(items, (shard, own) => shard.hide(own)));
  }

  async show(items: readonly Id[]): Promise<number> {
    return sum(await this.#onOwn(items, (shard, own) => shard.show(own)));
  }

  async delete(items: readonly Id[]): Promise<void> {
    await this.#onOwn(items, (shard, own) => shard.delete(own));
  }

  async items(
    signal: string,
    actor: Id,
    count: number,
    { offset = 0, ...options }: O.ItemsOptions = {},
  ): Promise<ReturnedId<Binary>[]> {
    checkPage(count, offset);
    const args = [signal, actor, String(offset + count), ...listArguments(options)];
    const answers = await this.#reading().ask(() => ["HOT.ITEMS", args, decode.ids<Buffer>]);
    const rows = answers.flatMap(rowsOf).sort(byPlace);
    return rows.slice(offset, offset + count).map(({ entry }) => this.#form.id(entry));
  }

  async actors(
    signal: string,
    item: Id,
    count: number,
    options?: O.ActorsOptions,
  ): Promise<R.ActorState<ReturnedId<Binary>>[]> {
    if (item.length === 0) {
      throw new UnsupportedError("a split board can't rank actors over all items; ask each shard");
    }
    return this.shard(item).actors(signal, item, count, options);
  }

  async merge(source: Id, target: Id): Promise<number> {
    return sum(await this.#onAll((shard) => shard.merge(source, target)));
  }

  async block(actors: readonly Id[]): Promise<number> {
    return Math.max(...(await this.#onAll((shard) => shard.block(actors))));
  }

  async unblock(actors: readonly Id[]): Promise<number> {
    return Math.max(...(await this.#onAll((shard) => shard.unblock(actors))));
  }

  async forget(actor: Id, options?: O.SignalOptions): Promise<number> {
    await this.#reading().alignClocks();
    return sum(await this.#onAll((shard) => shard.forget(actor, options)));
  }

  async retract(actor: Id, options?: O.SignalOptions): Promise<R.Retraction> {
    const parts = await this.#onAll((shard) => shard.retract(actor, options));
    return {
      events: sum(parts.map(({ events }) => events)),
      states: sum(parts.map(({ states }) => states)),
    };
  }

  async importValue(
    window: string,
    signal: string,
    item: Id,
    value: O.Amount,
    options?: O.ImportOptions,
  ): Promise<boolean> {
    return this.shard(item).importValue(window, signal, item, value, options);
  }

  async addPerson(people: string, item: Id, actor: Id, time: Time): Promise<boolean> {
    return this.shard(item).addPerson(people, item, actor, time);
  }

  #onAll<T>(ask: (shard: Board<Binary>) => Promise<T>): Promise<T[]> {
    return Promise.all(this.shards.map(ask));
  }

  #onOwn<T>(
    items: readonly Id[],
    ask: (shard: Board<Binary>, own: Id[]) => Promise<T>,
  ): Promise<T[]> {
    const shares = deal(this.shards, several(items), (item) => item);
    return Promise.all(Array.from(shares, (share) => ask(...share)));
  }

  #reading(): Reading {
    return new Reading(this.#layout, this.#calls);
  }

  #list(options: O.PageOptions): MergedList {
    return new MergedList(this.#reading(), options);
  }

  async #groups<Value>(
    field: string,
    count: number,
    { offset = 0, top = 0, ...options }: O.GroupOptions,
    value: decode.Decoder<Value>,
  ): Promise<R.Group<Value, ReturnedId<Binary>>[]> {
    const groups = await mergedGroups(this.#list(options), field, { count, offset, top });
    return groups.map((it) => ({ ...it, group: value(it.group), top: it.top.map(this.#form.id) }));
  }
}
