/** A whole number is a `bigint` if it is outside the safe range of `number`. */
export type Json = string | number | bigint | boolean | null | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** An item, an actor or a tag, on its way out. */
export type ReturnedId<Binary extends boolean> = Binary extends true ? Buffer : string;

export type Outcome = "counted" | "duplicate" | "limited" | "blocked";

export interface Scored<Id = string> {
  item: Id;
  score: number;
}

export interface Bin {
  rating: number;
  raters: number;
}

export interface Details<Id = string> extends Scored<Id> {
  /** From 1. Null if the item is not on the list. */
  rank: number | null;
  tier: number | null;
  /** By signal, its value in the window. */
  values: Record<string, number>;
  /** By toggle or rating, how many actors have it set. */
  standing: Record<string, number>;
  visible: boolean;
  tags: Id[];
  data: Json;
  /** By signal, the state of the viewer or of the event's actor. */
  mine: Record<string, number | null> | null;
  /** By rating signal, the mean of the ratings that stand. */
  means: Record<string, number | null>;
  /** With `moves`: the rank one period earlier. */
  previous: number | null;
  /** After an event. */
  outcome: Outcome | null;
  /** From `itemsWithDetails`: the time of the state, or of the latest event. */
  at: Date | null;
  /** With `fill`: 0, or the number of the window that the item came from. */
  filled: number | null;
  /** By each name in the definition's `people`, how many different actors. */
  people: Record<string, number>;
  /** By each rating signal that has a `histogram`. */
  histograms: Record<string, Bin[]>;
}

export interface Update<Entry> {
  etag: string;
  items: Entry[];
}

export interface Group<Value, Id = string> {
  group: Value;
  score: number;
  /** How many items it has. */
  items: number;
  top: Id[];
}

export interface Settings {
  available: boolean;
  hidden: boolean;
  visibleFrom: Date | null;
  visibleUntil: Date | null;
  /** A version is a `bigint` if it is outside the safe range of `number`. */
  version: number | bigint | null;
  feeds: Record<string, number | bigint>;
}

export interface Explanation<Id = string> {
  details: Details<Id>;
  settings: Settings;
  /** By signal, what it adds to the score. */
  terms: Record<string, number>;
  /** Why the item is not listed, if it isn't. */
  reasons: string[];
  advice: string;
}

export interface Point {
  start: Date;
  score: number;
}

export interface Totals {
  /** Null in a total window. */
  start: Date | null;
  /** By count or toggle. */
  sums: Record<string, number>;
}

export interface ActorState<Id = string> {
  actor: Id;
  /** 1 for a toggle, the rating, or the sum of a count. */
  state: number;
  at: Date | null;
}

export interface Retraction {
  events: number;
  states: number;
}

export interface Batch<Id = string> {
  id: number;
  /** Each `delta` is an exact decimal: hand it to the database as it is. */
  counts: { signal: string; item: Id; delta: string }[];
  states: { signal: string; item: Id; actor: Id; state: number | null }[];
  /** The cursor that it was drained after. Commit it only if that is still the stored one. */
  after: string | null;
  /** The cursor to store with its rows, even if it has none. */
  cursor: string | null;
}

export interface DryRun {
  /** With its defaults filled in. */
  definition: JsonObject;
  /** What `force` would discard. */
  losses: string[];
}

export interface Info {
  definition: JsonObject;
  /** False for a board that a write created. */
  defined: boolean;
  now: Date;
  pending: number;
  pendingImports: number;
  blockedActors: number;
  version: string;
  items: number;
  actors: number;
  memory: number;
  memoryBy: Record<string, number>;
  /** The milliseconds by which `now` is past the server's clock. */
  ahead: number;
  counted: number;
  duplicates: number;
  limited: number;
  blocked: number;
  warnings: string[];
}
