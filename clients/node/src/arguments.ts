import { expressionArguments, paramArguments } from "./expression.js";
import { writeJson } from "./json.js";
import type {
  AddOptions,
  ClearOptions,
  Definition,
  EventOptions,
  Id,
  ItemUpdate,
  MovesOptions,
  PageOptions,
  PeriodOptions,
  SegmentOptions,
  TimingOptions,
  TotalsOptions,
  WindowOptions,
} from "./options.js";
import { randomToken } from "./token.js";
import type { Argument } from "./transport/index.js";

type Value = Argument | number | bigint | Date;

export function argument(value: Value): Argument {
  if (value instanceof Date) return String(value.getTime());
  return typeof value === "object" ? value : String(value);
}

export function option(keyword: string, value: Value | undefined): Argument[] {
  return value === undefined ? [] : [keyword, argument(value)];
}

export function flag(keyword: string, isSet: boolean | undefined): Argument[] {
  return isSet ? [keyword] : [];
}

/** In plain JavaScript a lone id would pass for a list, of its characters. */
export function several(ids: readonly Id[]): readonly Id[] {
  if (typeof ids === "string" || Buffer.isBuffer(ids)) {
    throw new TypeError("Expected an array of ids, not one id");
  }
  return ids;
}

export function definitionArgument(definition: Definition): string {
  return typeof definition === "string" ? definition : writeJson(definition);
}

function periodArguments({ ago, date }: PeriodOptions): Argument[] {
  return [...option("AGO", ago), ...option("DATE", date)];
}

/** To the server an empty value is none, and it still checks the name. */
export function segmentArguments(keyword: string, segment: SegmentOptions["segment"]): Argument[] {
  return segment ? [keyword, segment[0], argument(segment[1] ?? "")] : [];
}

function segmentsArguments(keyword: string, values: EventOptions["segments"]): Argument[] {
  return values ? Object.entries(values).flatMap((each) => segmentArguments(keyword, each)) : [];
}

/** The options of any read. Each method's types say which of them it takes. */
export function listArguments(options: PageOptions & MovesOptions): Argument[] {
  const { after, by, cap, fill = [], filter, params = {}, tags = [] } = options;
  return [
    ...option("OFFSET", options.offset),
    ...(after ? ["AFTER", String(after.score), after.item] : []),
    ...option("AROUND", options.around),
    ...option("WINDOW", options.window),
    ...periodArguments(options),
    ...option("SPAN", options.span),
    ...segmentArguments("IN", options.segment),
    ...(by === undefined ? [] : expressionArguments("BY", by)),
    ...flag("ALL", options.all),
    ...tags.flatMap((tag) => ["TAG", tag]),
    ...(filter === undefined ? [] : expressionArguments("FILTER", filter)),
    ...Object.entries(params).flatMap(([name, value]) => paramArguments(name, value)),
    ...(cap ? ["CAP", cap[0], String(cap[1])] : []),
    ...option("FOR", options.viewer),
    ...several(fill).flatMap((window) => ["FILL", window]),
    ...flag("MOVES", options.moves),
    ...flag("INVISIBLE", options.invisible),
  ];
}

export function totalsArguments(options: TotalsOptions): Argument[] {
  return [...option("ITEM", options.item), ...listArguments(options)];
}

function timingArguments({ at, imported, backfill }: TimingOptions): Argument[] {
  return [...option("AT", at), ...flag("IMPORT", imported), ...flag("BACKFILL", backfill)];
}

export function eventArguments(options: AddOptions & WindowOptions): Argument[] {
  return [
    ...option("VALUE", options.value),
    ...timingArguments(options),
    ...tokenArguments(options),
    ...segmentsArguments("IN", options.segments),
    ...segmentsArguments("STANDSIN", options.standsIn),
    ...option("WINDOW", options.window),
  ];
}

function tokenArguments({ id, imported }: EventOptions): Argument[] {
  const own = argument(id ?? "");
  if (own.length) return ["ID", own];
  // An import takes no token, and needs none: it sets a total rather than adding to it.
  return imported ? [] : ["RETRY", randomToken()];
}

export function clearArguments(options: ClearOptions): Argument[] {
  return [
    ...periodArguments(options),
    ...option("SIGNAL", options.signal),
    ...flag("MARKS", options.marks),
  ];
}

export function updateArguments(update: ItemUpdate): Argument[] {
  const { tags, available, visibleFrom, visibleUntil } = update;
  return [
    ...(tags ? ["TAGS", String(tags.length), ...several(tags)] : []),
    ...option("DATA", update.data === undefined ? undefined : writeJson(update.data)),
    ...option("PATCH", update.patch === undefined ? undefined : writeJson(update.patch)),
    ...(available === undefined ? [] : ["AVAILABLE", available ? "1" : "0"]),
    ...option("FROM", visibleFrom === null ? "-" : visibleFrom),
    ...option("UNTIL", visibleUntil === null ? "-" : visibleUntil),
    ...option("VERSION", update.version),
    ...option("FEED", update.feed),
  ];
}
