import type { Expression, Param } from "./expression.js";

/** An item, an actor or a tag, on its way in. */
export type Id = string | Buffer;

/** A `Date`, or milliseconds since 1970. */
export type Time = Date | number;

/** As an object, or as JSON. */
export type Definition = object | string;

/** Give money as a string. */
export type Amount = number | bigint | string;

export type Event = readonly [item: Id, actor: Id];

/** A visitor's value in a segment. Null, undefined and an empty one all mean none. */
export type SegmentValue = Id | null | undefined;

export interface BoardOptions<Binary extends boolean> {
  /** Returns items, actors and tags as Buffers. */
  binary?: Binary;
}

export interface PeriodOptions {
  /** So many periods back, in a calendar window. */
  ago?: number;
  /** The period in which this local day, `yyyy-mm-dd`, begins. */
  date?: string;
}

export interface FilterOptions {
  window?: string;
  filter?: string | Expression;
  /** The value of each `$name` in the expressions. */
  params?: Record<string, Param>;
}

export interface SegmentOptions {
  /** Only one segment's values, such as `["country", "KR"]`. With no value, the whole board's. */
  segment?: readonly [name: string, value: SegmentValue];
}

export interface InvisibleOptions {
  /** Also the items that are left out because they are not visible. */
  invisible?: boolean;
}

export interface ListOptions
  extends PeriodOptions, FilterOptions, SegmentOptions, InvisibleOptions {
  /** Adds up so many periods. */
  span?: number;
  /** Scores by this expression. */
  by?: string | Expression;
  /** Also lists the items whose score is 0 or less. */
  all?: boolean;
  /** Only the items that have all of these. */
  tags?: readonly Id[];
  /** At most so many items with each value of the field. */
  cap?: readonly [field: string, count: number];
  /** The actor whom `mine` describes. */
  viewer?: Id;
}

export interface OffsetOptions {
  offset?: number;
}

export interface ItemsOptions extends FilterOptions, OffsetOptions, InvisibleOptions {}

export interface ActorsOptions extends OffsetOptions {
  /** For a count: leaves out earlier events. */
  since?: Time;
}

export interface TotalsOptions extends FilterOptions, SegmentOptions, Pick<ListOptions, "tags"> {
  /** Only this item. It excludes `tags` and `filter`. */
  item?: Id;
}

export interface PageOptions extends ListOptions, OffsetOptions {
  /** Continues from the last entry of the previous page. */
  after?: { item: Id; score: number };
  /** Centres the page on this item. */
  around?: Id;
  /** The windows whose lists continue this one when it has ended. */
  fill?: readonly string[];
}

/** A split board can't centre a page on an item. */
export type SplitPageOptions = Omit<PageOptions, "around">;

export interface MovesOptions {
  /** Fills in `previous`. */
  moves?: boolean;
}

export interface GroupOptions extends ListOptions, OffsetOptions {
  /** How many of each group's best items to name. */
  top?: number;
}

export interface IteratorOptions {
  /** How many to fetch at a time: 100 by default. */
  pageSize?: number;
}

export interface StreamOptions {
  /** Closes the stream's connection, and makes the stream throw the signal's reason. */
  signal?: AbortSignal;
}

export interface WatchOptions extends PageOptions, StreamOptions {
  /** The etag of the page that you already have. */
  etag?: string;
  /** Ends the stream after so many milliseconds with no change. */
  timeout?: number;
  /**
   * The milliseconds that each `HOT.BTOP` waits: 10,000 by default. A connection that is silent for
   * twice that, and at least a second, is replaced.
   */
  poll?: number;
}

export interface DrainOptions {
  /** The most rows in a batch: 1,000 by default. */
  count?: number;
  /** The cursor that your database has. All that it covers is acknowledged. */
  after?: string;
}

export interface BatchesOptions extends Omit<DrainOptions, "after">, StreamOptions {
  /**
   * Reads the cursor that your database has, `"0"` at first. It is called before each drain, and
   * only what it covers is acknowledged.
   */
  cursor?: () => string | Promise<string>;
  /** The pause after a batch that was not full, in milliseconds: 1,000 by default. */
  interval?: number;
  /** Hands a batch out only once so many replicas have it. */
  replicas?: number;
  /** Ends the stream when nothing is queued. */
  untilEmpty?: boolean;
}

export interface TimingOptions {
  /** When it happened, if not now. */
  at?: Time;
  /** Loads existing data into `total` windows. */
  imported?: boolean;
  /** Records a count at any past time, with no dedup or limit. */
  backfill?: boolean;
}

export interface EventOptions extends TimingOptions {
  /** Your own token, for an event that you may send again. An empty one is the same as none. */
  id?: Id;
  /** The visitor's value in each segment, such as `{ country: "KR" }`. */
  segments?: Readonly<Record<string, SegmentValue>>;
  /** For `like` and `add`: the segments in which an imported toggle stands. */
  standsIn?: Readonly<Record<string, SegmentValue>>;
}

export interface AddOptions extends EventOptions {
  /** A count's amount, or a rating. */
  value?: Amount;
}

export interface WindowOptions {
  window?: string;
}

export type HistoryOptions = WindowOptions & SegmentOptions;

export type ImportOptions = Pick<TimingOptions, "at"> & SegmentOptions;

export interface SignalOptions {
  /** Only this signal. */
  signal?: string;
}

export interface ForceOptions {
  /** Goes ahead even if that discards data. */
  force?: boolean;
}

export interface ClearOptions extends PeriodOptions, SignalOptions {
  /** Drops the period's marks too, so that its visitors count again. */
  marks?: boolean;
}

/** What is left out stays as it is. `null` clears. */
export interface ItemUpdate {
  tags?: readonly Id[];
  /** Any JSON value. A `bigint` keeps all of its digits. */
  data?: unknown;
  /** A JSON merge patch of `data`. */
  patch?: unknown;
  available?: boolean;
  visibleFrom?: Time | null;
  visibleUntil?: Time | null;
  /** Applies the update only if this exceeds the last version given for the item. */
  version?: number | bigint;
  /** Whose `version` it is. */
  feed?: string;
}
