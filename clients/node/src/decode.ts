// A number may arrive as text, and text as a Buffer. Ids are handed on in the form that they have.

import { HotError, type ErrorCode } from "./errors.js";
import { parseJson } from "./json.js";
import type {
  ActorState,
  Batch,
  Bin,
  Details,
  DryRun,
  Explanation,
  Group,
  Info,
  JsonObject,
  Outcome,
  Point,
  Scored,
  Settings,
  Totals,
} from "./results.js";

export type Decoder<T> = (reply: unknown) => T;

export const nothing: Decoder<void> = () => undefined;

export const text: Decoder<string> = String;

export const bytes = (reply: unknown) =>
  Buffer.isBuffer(reply) ? reply : Buffer.from(text(reply));

export const number: Decoder<number> = Number;

export const boolean = (reply: unknown) => number(reply) === 1;

export const time = (reply: unknown) => new Date(number(reply));

export const json = (reply: unknown) => parseJson(text(reply));

export const object = (reply: unknown) => json(reply) as JsonObject;

export function optional<T>(decode: Decoder<T>): Decoder<T | null> {
  return (reply) => (reply === null || reply === undefined ? null : decode(reply));
}

export function array<T>(decode: Decoder<T>): Decoder<T[]> {
  return (reply) => (reply as unknown[]).map(decode);
}

/** A map comes as alternating names and values, or as an object under ioredis's `replyMapping`. */
function map<T>(decode: Decoder<T>): Decoder<Record<string, T>> {
  return (reply) => {
    const flat: unknown[] = Array.isArray(reply) ? reply : Object.entries(reply as object).flat(1);
    let result: Record<string, T> = {};
    for (let at = 0; at < flat.length; at += 2) {
      const name = text(flat[at]);
      // A signal may have this name, which an assignment would take for the prototype.
      if (name === "__proto__") result = { ...result, [name]: decode(flat[at + 1]) };
      else result[name] = decode(flat[at + 1]);
    }
    return result;
  };
}

export const fields = map((value) => value);
const optionalNumber = optional(number);
export const optionalTime = optional(time);
const optionalJson = optional(json);
export const numbers = map(number);
const optionalNumbers = map(optionalNumber);

export function ids<Id>(reply: unknown): Id[] {
  return reply as Id[];
}

export function scores<Id>(reply: unknown): Scored<Id>[] {
  const flat = reply as unknown[];
  const entries = [];
  for (let at = 0; at < flat.length; at += 2) {
    entries.push({ item: flat[at] as Id, score: number(flat[at + 1]) });
  }
  return entries;
}

function bin(reply: unknown): Bin {
  const [rating, raters] = reply as unknown[];
  return { rating: number(rating), raters: number(raters) };
}

export const histograms = map(array(bin));

export function details<Id>(reply: unknown): Details<Id> {
  const field = fields(reply);
  return {
    item: field.item as Id,
    score: number(field.score),
    rank: optionalNumber(field.rank),
    tier: optionalNumber(field.tier),
    values: numbers(field.values),
    standing: numbers(field.standing),
    visible: boolean(field.visible),
    tags: ids(field.tags),
    data: optionalJson(field.data),
    mine: field.mine ? optionalNumbers(field.mine) : null,
    means: optionalNumbers(field.means),
    previous: optionalNumber(field.previous),
    outcome: field.outcome ? (text(field.outcome) as Outcome) : null,
    at: optionalTime(field.at),
    filled: optionalNumber(field.filled),
    people: field.people ? numbers(field.people) : {},
    histograms: field.histograms ? histograms(field.histograms) : {},
  };
}

export function outcome(reply: unknown): Outcome | HotError {
  const message = text(reply);
  const space = message.indexOf(" ");
  return space < 0
    ? (message as Outcome)
    : new HotError(message.slice(0, space) as ErrorCode, message);
}

export function group<Value, Id>(value: Decoder<Value>): Decoder<Group<Value, Id>> {
  return (reply) => {
    const field = fields(reply);
    return {
      group: value(field.group),
      score: number(field.score),
      items: number(field.items),
      top: ids(field.top),
    };
  };
}

export function explanation<Id>(reply: unknown): Explanation<Id> {
  const field = fields(reply);
  const settings = fields(field.settings);
  return {
    details: details(reply),
    settings: {
      available: boolean(settings.available),
      hidden: boolean(settings.hidden),
      visibleFrom: optionalTime(settings.from),
      visibleUntil: optionalTime(settings.until),
      version: optionalNumber(settings.version),
      feeds: numbers(settings.feeds),
    },
    terms: numbers(field.terms),
    reasons: array(text)(field.reasons),
    advice: text(field.advice),
  };
}

/** The versions in an explanation that came as JSON. */
export function versions(reply: unknown): Pick<Settings, "version" | "feeds"> {
  const { version, feeds } = object(reply).settings as unknown as Settings;
  return { version, feeds };
}

export function point(reply: unknown): Point {
  const [start, score] = reply as unknown[];
  return { start: time(start), score: number(score) };
}

export function totals(reply: unknown): Totals {
  const [start, sums] = reply as unknown[];
  return { start: optionalTime(start), sums: numbers(sums) };
}

export function actorState<Id>(reply: unknown): ActorState<Id> {
  const [actor, state, at] = reply as unknown[];
  return { actor: actor as Id, state: number(state), at: optionalTime(at) };
}

export function batch<Id>(reply: unknown, after: string | null): Batch<Id> {
  const field = fields(reply);
  return {
    id: number(field.batch),
    counts: (field.counts as unknown[][]).map(([signal, item, delta]) => ({
      signal: text(signal),
      item: item as Id,
      delta: text(delta),
    })),
    states: (field.states as unknown[][]).map(([signal, item, actor, state]) => ({
      signal: text(signal),
      item: item as Id,
      actor: actor as Id,
      state: optionalNumber(state),
    })),
    after,
    cursor: optional(text)(field.cursor),
  };
}

export function dryRun(reply: unknown): DryRun {
  const field = fields(reply);
  return { definition: object(field.definition), losses: array(text)(field.losses) };
}

export function info(reply: unknown): Info {
  const field = fields(reply);
  return {
    definition: object(field.definition),
    defined: boolean(field.defined),
    now: time(field.now),
    pending: number(field.pending),
    pendingImports: number(field.pending_imports),
    blockedActors: number(field.blocked_actors),
    version: text(field.version),
    items: number(field.items),
    actors: number(field.actors),
    memory: number(field.memory),
    memoryBy: numbers(field.memory_by),
    ahead: number(field.ahead),
    counted: number(field.counted),
    duplicates: number(field.duplicates),
    limited: number(field.limited),
    blocked: number(field.blocked),
    warnings: array(text)(field.warnings),
  };
}
