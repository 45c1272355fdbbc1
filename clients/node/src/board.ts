import {
  argument,
  clearArguments,
  definitionArgument,
  eventArguments,
  flag,
  listArguments,
  option,
  segmentArguments,
  several,
  totalsArguments,
  updateArguments,
} from "./arguments.js";
import { caller, type Call } from "./call.js";
import * as decode from "./decode.js";
import { AS_JSON, AS_MAPS, type DetailsForm } from "./details.js";
import { ack, batches, drain } from "./drain.js";
import type { HotError } from "./errors.js";
import { guardFor, type Guard } from "./guard.js";
import { IdForm } from "./ids.js";
import { paginate, scan } from "./iterators.js";
import type * as O from "./options.js";
import type { Id, Time } from "./options.js";
import * as pages from "./pages.js";
import type * as R from "./results.js";
import type { ReturnedId } from "./results.js";
import { LAYOUT, type Layout } from "./split/layout.js";
import { lossless, mayHaveLostBytes } from "./text.js";
import { transportFor, type Argument, type Client, type Transport } from "./transport/index.js";
import { watch } from "./watch.js";

/** One board, reached through a client that stays yours to connect and close. */
export class Board<Binary extends boolean = false> {
  readonly #transport: Transport;
  readonly #guard: Guard;
  readonly #binary: boolean;
  readonly #form: IdForm<ReturnedId<Binary>>;
  readonly #details: DetailsForm<ReturnedId<Binary>>;
  readonly #call: Call;
  /** Lets the library make the strings, which is quicker but loses bytes that are not UTF-8. */
  readonly #quickCall: Call;

  constructor(
    client: Client,
    readonly key: string,
    options: O.BoardOptions<Binary> = {},
  ) {
    this.#transport = transportFor(client, key);
    this.#guard = guardFor(client, key, (options as { [LAYOUT]?: Layout })[LAYOUT]);
    this.#binary = options.binary ?? false;
    this.#form = new IdForm(this.#binary);
    this.#details = AS_MAPS as DetailsForm<ReturnedId<Binary>>;
    const send = this.#guard(this.#transport.send);
    this.#call = caller(lossless(send), this.#transport.key, this.#binary);
    this.#quickCall = caller(send, this.#transport.key, false);
  }

  /** Creates the board or updates its definition. It is safe to call at every start-up. */
  async define(definition: O.Definition, { force }: O.ForceOptions = {}): Promise<void> {
    const args = [definitionArgument(definition), ...flag("FORCE", force)];
    return this.#call("HOT.DEFINE", args, decode.nothing);
  }

  /** Checks a definition, and changes nothing. */
  async dryRun(definition: O.Definition): Promise<R.DryRun> {
    return this.#call("HOT.DEFINE", [definitionArgument(definition), "DRYRUN"], decode.dryRun);
  }

  async info(): Promise<R.Info> {
    return this.#call("HOT.INFO", [], decode.info);
  }

  /** Advances a board on the event clock, and returns its time. */
  async tick(time?: Time, { force }: O.ForceOptions = {}): Promise<Date> {
    const args = [...(time === undefined ? [] : [argument(time)]), ...flag("FORCE", force)];
    return this.#call("HOT.TICK", args, decode.time);
  }

  /** Wipes a window's values, or one period of a calendar window. */
  async clear(window: string, options: O.ClearOptions = {}): Promise<void> {
    return this.#call("HOT.CLEAR", [window, ...clearArguments(options)], decode.nothing);
  }

  /** `add` on the signal `view`. */
  async view(item: Id, actor: Id, options: O.EventOptions = {}): Promise<boolean> {
    return this.#call("HOT.VIEW", [item, actor, ...eventArguments(options)], decode.boolean);
  }

  /** `add` on the signal `like`. */
  async like(item: Id, actor: Id, options: O.EventOptions = {}): Promise<boolean> {
    return this.#call("HOT.LIKE", [item, actor, ...eventArguments(options)], decode.boolean);
  }

  /** `undo` on the signal `like`. */
  async unlike(item: Id, actor: Id, options: O.EventOptions = {}): Promise<boolean> {
    return this.#call("HOT.UNLIKE", [item, actor, ...eventArguments(options)], decode.boolean);
  }

  /** `add` on the signal `rating`. */
  async rate(item: Id, actor: Id, value: O.Amount, options: O.EventOptions = {}): Promise<boolean> {
    const args = [item, actor, String(value), ...eventArguments(options)];
    return this.#call("HOT.RATE", args, decode.boolean);
  }

  /** Records an event, and says whether it counted. */
  async add(signal: string, item: Id, actor: Id, options: O.AddOptions = {}): Promise<boolean> {
    return this.#call("HOT.ADD", [signal, item, actor, ...eventArguments(options)], decode.boolean);
  }

  /** `add`, which returns the item as it stands afterwards. */
  async addWithDetails(
    signal: string,
    item: Id,
    actor: Id,
    options: O.AddOptions & O.WindowOptions = {},
  ): Promise<R.Details<ReturnedId<Binary>>> {
    const args = [signal, item, actor, this.#details.keyword, ...eventArguments(options)];
    return this.#call("HOT.ADD", args, this.#details.one);
  }

  /** Switches a toggle off or withdraws a rating, and says whether there was one. */
  async undo(signal: string, item: Id, actor: Id, options: O.EventOptions = {}): Promise<boolean> {
    const args = [signal, item, actor, ...eventArguments(options)];
    return this.#call("HOT.UNDO", args, decode.boolean);
  }

  /** `undo`, which returns the item as it stands afterwards. */
  async undoWithDetails(
    signal: string,
    item: Id,
    actor: Id,
    options: O.EventOptions & O.WindowOptions = {},
  ): Promise<R.Details<ReturnedId<Binary>>> {
    const args = [signal, item, actor, this.#details.keyword, ...eventArguments(options)];
    return this.#call("HOT.UNDO", args, this.#details.one);
  }

  /** Records events, with an outcome or an error for each. */
  async madd(
    signal: string,
    events: readonly O.Event[],
    options: O.EventOptions = {},
  ): Promise<(R.Outcome | HotError)[]> {
    if (!events.length) return [];
    const args = [signal, String(events.length), ...events.flat(), ...eventArguments(options)];
    return this.#call("HOT.MADD", [...args, "OUTCOMES"], decode.array(decode.outcome));
  }

  /** A page of a list, best first. */
  async top(count: number, options: O.PageOptions = {}): Promise<ReturnedId<Binary>[]> {
    return this.#read("HOT.TOP", (form) => pages.ofIds(form, count, options));
  }

  async topWithScores(
    count: number,
    options: O.PageOptions = {},
  ): Promise<R.Scored<ReturnedId<Binary>>[]> {
    return this.#read("HOT.TOP", (form) => pages.ofScores(form, count, options));
  }

  async topWithDetails(
    count: number,
    options: O.PageOptions & O.MovesOptions = {},
  ): Promise<R.Details<ReturnedId<Binary>>[]> {
    return this.#read("HOT.TOP", (form) => pages.ofDetails(form, count, options));
  }

  /** A whole list, fetched a page at a time. */
  topIterator(
    options: O.ListOptions & O.IteratorOptions = {},
  ): AsyncGenerator<R.Scored<ReturnedId<Binary>>, void> {
    return this.#paginate(pages.ofScores<Buffer>, this.#form.scored, options);
  }

  topIteratorWithDetails(
    options: O.ListOptions & O.MovesOptions & O.IteratorOptions = {},
  ): AsyncGenerator<R.Details<ReturnedId<Binary>>, void> {
    return this.#paginate(pages.ofDetails<Buffer>, this.#form.details, options);
  }

  /** A page, and then the page again whenever it changes. It has a connection of its own. */
  watch(
    count: number,
    options: O.WatchOptions = {},
  ): AsyncGenerator<R.Update<ReturnedId<Binary>>, void> {
    return watch(
      this.#transport,
      this.#binary,
      pages.ofIds(this.#details, count, options),
      options,
    );
  }

  watchWithScores(
    count: number,
    options: O.WatchOptions = {},
  ): AsyncGenerator<R.Update<R.Scored<ReturnedId<Binary>>>, void> {
    return watch(
      this.#transport,
      this.#binary,
      pages.ofScores(this.#details, count, options),
      options,
    );
  }

  watchWithDetails(
    count: number,
    options: O.WatchOptions & O.MovesOptions = {},
  ): AsyncGenerator<R.Update<R.Details<ReturnedId<Binary>>>, void> {
    return watch(
      this.#transport,
      this.#binary,
      pages.ofDetails(this.#details, count, options),
      options,
    );
  }

  /** One item, on the list or not. Null only if there is no board. */
  async get(
    item: Id,
    options: O.ListOptions & O.MovesOptions = {},
  ): Promise<R.Details<ReturnedId<Binary>> | null> {
    const args = [item, ...listArguments(options)];
    return this.#read("HOT.GET", (form) => [[...args, ...form.flags], form.optional]);
  }

  async mget(
    items: readonly Id[],
    options: O.ListOptions & O.MovesOptions = {},
  ): Promise<(R.Details<ReturnedId<Binary>> | null)[]> {
    if (!items.length) return [];
    const args = [String(items.length), ...several(items), ...listArguments(options)];
    return this.#read("HOT.MGET", (form) => [[...args, ...form.flags], form.optionals]);
  }

  /** How many items are on a list. */
  async card(options: O.ListOptions = {}): Promise<number> {
    return this.#call("HOT.CARD", listArguments(options), decode.number);
  }

  /** Rolls a list up by a text field, a segment or `tags`. */
  async groups(
    field: string,
    count: number,
    options: O.GroupOptions = {},
  ): Promise<R.Group<ReturnedId<Binary>, ReturnedId<Binary>>[]> {
    const value = this.#binary ? decode.bytes : decode.text;
    return this.#groups(field, count, options, value as decode.Decoder<ReturnedId<Binary>>);
  }

  /** Rolls a list up by a number, time or boolean field. */
  async numberGroups(
    field: string,
    count: number,
    options: O.GroupOptions = {},
  ): Promise<R.Group<number, ReturnedId<Binary>>[]> {
    return this.#groups(field, count, options, decode.number);
  }

  /** Says why an item stands where it does. */
  async explain(item: Id, options: O.ListOptions = {}): Promise<R.Explanation<ReturnedId<Binary>>> {
    const args = [item, ...listArguments(options)];
    const result = await this.#call("HOT.EXPLAIN", args, decode.explanation<ReturnedId<Binary>>);
    const { version, feeds } = result.settings;
    // The libraries round a large integer reply, so such a version is read again as text.
    if (![version ?? 0, ...Object.values(feeds)].every(Number.isSafeInteger)) {
      const exact = await this.#call("HOT.EXPLAIN", [...args, "JSON"], decode.versions);
      Object.assign(result.settings, exact);
    }
    return result;
  }

  /** An item's score in each period or step, oldest first. */
  async history(item: Id, { window, segment }: O.HistoryOptions = {}): Promise<R.Point[]> {
    const args = [item, ...option("WINDOW", window), ...segmentArguments("IN", segment)];
    return this.#call("HOT.HISTORY", args, decode.array(decode.point));
  }

  /** The sums of counts and toggles in each period or step, oldest first. */
  async totals(options: O.TotalsOptions = {}): Promise<R.Totals[]> {
    return this.#call("HOT.TOTALS", totalsArguments(options), decode.array(decode.totals));
  }

  /** Every item that the board knows, at least once and in no order. */
  scan(options: O.IteratorOptions = {}): AsyncGenerator<ReturnedId<Binary>, void> {
    return scan(this.#call, "HOT.SCAN", decode.ids<ReturnedId<Binary>>, options);
  }

  /** The rows of `HOT.EXPORT`, as the server spells them. */
  export(options: O.IteratorOptions = {}): AsyncGenerator<R.JsonObject, void> {
    return scan(this.#call, "HOT.EXPORT", decode.array(decode.object), options);
  }

  /** Updates an item's settings. False if `version` stopped it. */
  async set(item: Id, update: O.ItemUpdate): Promise<boolean> {
    return this.#call("HOT.SET", [item, ...updateArguments(update)], decode.boolean);
  }

  /** Takes items off all lists, and returns how many were newly hidden. */
  async hide(items: readonly Id[]): Promise<number> {
    return items.length && this.#call("HOT.HIDE", several(items), decode.number);
  }

  /** Reverses `hide`, and returns how many had been hidden. */
  async show(items: readonly Id[]): Promise<number> {
    return items.length && this.#call("HOT.SHOW", several(items), decode.number);
  }

  async delete(items: readonly Id[]): Promise<void> {
    if (items.length) await this.#call("HOT.DEL", several(items), decode.nothing);
  }

  /** The items on which an actor has this signal, newest first. */
  async items(
    signal: string,
    actor: Id,
    count: number,
    options: O.ItemsOptions = {},
  ): Promise<ReturnedId<Binary>[]> {
    const [args, ids] = pages.ofIds(this.#details, count, options);
    return this.#call("HOT.ITEMS", [signal, actor, ...args], ids);
  }

  async itemsWithDetails(
    signal: string,
    actor: Id,
    count: number,
    options: O.ItemsOptions = {},
  ): Promise<R.Details<ReturnedId<Binary>>[]> {
    const [args, details] = pages.ofDetails(this.#details, count, options);
    return this.#call("HOT.ITEMS", [signal, actor, ...args], details);
  }

  /**
   * Who has this toggle or rating on an item, newest first. For a count, whose journaled events add
   * up to the most; the item `""` is then all items.
   */
  async actors(
    signal: string,
    item: Id,
    count: number,
    { offset, since }: O.ActorsOptions = {},
  ): Promise<R.ActorState<ReturnedId<Binary>>[]> {
    const options = [...option("OFFSET", offset), ...option("SINCE", since)];
    const args = [signal, item, String(count), ...options];
    return this.#call("HOT.ACTORS", args, decode.array(decode.actorState<ReturnedId<Binary>>));
  }

  /** Gives one actor what another has, and returns how many toggles and ratings moved. */
  async merge(source: Id, target: Id): Promise<number> {
    return this.#call("HOT.MERGE", [source, target], decode.number);
  }

  /** Keeps actors' events from counting, and returns how many were newly blocked. */
  async block(actors: readonly Id[]): Promise<number> {
    return actors.length && this.#call("HOT.BLOCK", several(actors), decode.number);
  }

  /** Reverses `block`, and returns how many had been blocked. */
  async unblock(actors: readonly Id[]): Promise<number> {
    return actors.length && this.#call("HOT.UNBLOCK", several(actors), decode.number);
  }

  /** Erases an actor, and returns how many toggles and ratings were undone. */
  async forget(actor: Id, { signal }: O.SignalOptions = {}): Promise<number> {
    return this.#call("HOT.FORGET", [actor, ...option("SIGNAL", signal)], decode.number);
  }

  /** Takes back all that an actor did, in as many commands as that needs. */
  async retract(actor: Id, { signal }: O.SignalOptions = {}): Promise<R.Retraction> {
    const total = { events: 0, states: 0 };
    let step;
    do {
      step = await this.#call("HOT.RETRACT", [actor, ...option("SIGNAL", signal)], decode.fields);
      total.events += decode.number(step.events);
      total.states += decode.number(step.states);
    } while (decode.boolean(step.more));
    return total;
  }

  /** The open batch, or else a new one. Null if nothing is queued. */
  async drain(options: O.DrainOptions = {}): Promise<R.Batch<ReturnedId<Binary>> | null> {
    return drain(this.#call, options);
  }

  /** Closes the open batch. False if it has another id. */
  async ack(batch: number): Promise<boolean> {
    return ack(this.#call, batch);
  }

  /**
   * The drain loop, on a connection of its own. With the option `cursor`, commit each batch's rows
   * with its `cursor`, provided that the stored one is still its `after`. Without that option, a
   * batch is acknowledged when you ask for the next, and one may come twice.
   */
  batches(options: O.BatchesOptions = {}): AsyncGenerator<R.Batch<ReturnedId<Binary>>, void> {
    return batches(this.#transport, this.#guard, this.#binary, options);
  }

  /** Sets an item's value in one window, and says whether that changed it. */
  async importValue(
    window: string,
    signal: string,
    item: Id,
    value: O.Amount,
    { at, segment }: O.ImportOptions = {},
  ): Promise<boolean> {
    const options = [...option("AT", at), ...segmentArguments("IN", segment)];
    const args = [window, signal, item, String(value), ...options];
    return this.#call("HOT.IMPORT", args, decode.boolean);
  }

  /** Counts an actor among an item's people, with no event. False if nothing changed. */
  async addPerson(people: string, item: Id, actor: Id, time: Time): Promise<boolean> {
    return this.#call("HOT.ADDPERSON", [people, item, actor, argument(time)], decode.boolean);
  }

  /** The commonest reads are made as text, and again as bytes only if an id may need that. */
  async #read<T>(
    name: string,
    ask: (form: DetailsForm<ReturnedId<Binary>>) => [Argument[], decode.Decoder<T>],
  ): Promise<T> {
    if (!this.#binary) {
      const [args, read] = ask(AS_JSON as DetailsForm<ReturnedId<Binary>>);
      const reply = await this.#quickCall(name, args, (raw) => raw);
      if (!mayHaveLostBytes(reply)) return read(reply);
    }
    return this.#call(name, ...ask(this.#details));
  }

  #groups<Value>(
    field: string,
    count: number,
    options: O.GroupOptions,
    value: decode.Decoder<Value>,
  ) {
    const args = [field, String(count), ...option("TOP", options.top), ...listArguments(options)];
    const group = decode.group<Value, ReturnedId<Binary>>(value);
    return this.#call("HOT.GROUPS", args, decode.array(group));
  }

  #paginate<Read extends R.Scored<Buffer>, Entry>(
    page: (form: DetailsForm<Buffer>, count: number, options: O.PageOptions) => pages.Page<Read>,
    present: (entry: Read) => Entry,
    options: O.ListOptions & O.IteratorOptions,
  ) {
    const call = caller(this.#guard(this.#transport.send), this.#transport.key, true);
    return paginate(
      (...read) => call("HOT.TOP", ...page(AS_MAPS as DetailsForm<Buffer>, ...read)),
      present,
      options,
    );
  }
}
