import { randomUUID } from "node:crypto";
import { expressionArguments, paramArguments } from "./expression.js";
import type {
  AddOptions,
  ClearOptions,
  Definition,
  Id,
  ItemUpdate,
  MovesOptions,
  PageOptions,
  PeriodOptions,
  TimingOptions,
  WindowOptions,
} from "./options.js";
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
  return typeof definition === "string" ? definition : JSON.stringify(definition);
}

function periodArguments({ ago, date }: PeriodOptions): Argument[] {
  return [...option("AGO", ago), ...option("DATE", date)];
}

/** The options of any read. Each method's types say which of them it takes. */
export function listArguments(options: PageOptions & MovesOptions): Argument[] {
  const { after, by, cap, filter, params = {}, tags = [] } = options;
  return [
    ...option("OFFSET", options.offset),
    ...(after ? ["AFTER", String(after.score), after.item] : []),
    ...option("AROUND", options.around),
    ...option("WINDOW", options.window),
    ...periodArguments(options),
    ...option("SPAN", options.span),
    ...(by === undefined ? [] : expressionArguments("BY", by)),
    ...flag("ALL", options.all),
    ...tags.flatMap((tag) => ["TAG", tag]),
    ...(filter === undefined ? [] : expressionArguments("FILTER", filter)),
    ...Object.entries(params).flatMap(([name, value]) => paramArguments(name, value)),
    ...(cap ? ["CAP", cap[0], String(cap[1])] : []),
    ...option("FOR", options.viewer),
    ...flag("MOVES", options.moves),
  ];
}

export function timingArguments({ at, imported, backfill }: TimingOptions): Argument[] {
  return [...option("AT", at), ...flag("IMPORT", imported), ...flag("BACKFILL", backfill)];
}

export function eventArguments(options: AddOptions & WindowOptions): Argument[] {
  const id = options.id ?? (options.imported ? "" : randomToken());
  return [
    ...option("VALUE", options.value),
    ...timingArguments(options),
    ...(id === "" ? [] : option("ID", id)),
    ...option("WINDOW", options.window),
  ];
}

/** The last 16 digits of a UUID, for which Node draws its random bytes in bulk. */
function randomToken(): string {
  return randomUUID().slice(-17).replace("-", "");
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
    ...option("DATA", JSON.stringify(update.data)),
    ...option("PATCH", JSON.stringify(update.patch)),
    ...(available === undefined ? [] : ["AVAILABLE", available ? "1" : "0"]),
    ...option("FROM", visibleFrom === null ? "-" : visibleFrom),
    ...option("UNTIL", visibleUntil === null ? "-" : visibleUntil),
    ...option("VERSION", update.version),
    ...option("FEED", update.feed),
  ];
}
