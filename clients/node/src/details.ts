// Details come as JSON, which is twice as quick to send and parse, or as maps, which keep any bytes.

import * as decode from "./decode.js";
import type { Details } from "./results.js";

/** How to ask for details, and how to read each reply that has them. */
export interface DetailsForm<Id> {
  /** For the commands that give details only when asked. */
  keyword: string;
  /** For those that always give them. */
  flags: string[];
  one: decode.Decoder<Details<Id>>;
  page: decode.Decoder<Details<Id>[]>;
  /** These two give null where there is no board. */
  optional: decode.Decoder<Details<Id> | null>;
  optionals: decode.Decoder<(Details<Id> | null)[]>;
}

type Occasional = "mine" | "previous" | "outcome" | "filled" | "people";

type JsonRow = Omit<Details, Occasional | "visible" | "at" | "histograms"> &
  Partial<Pick<Details, Occasional>> & { visible: number; at?: number | null; histograms?: object };

export const AS_MAPS = form<unknown>("DETAILS", [], decode.details, (reply) => reply);

export const AS_JSON = form("JSON", ["JSON"], fromJson, decode.json);

function form<Id>(
  keyword: string,
  flags: string[],
  row: decode.Decoder<Details<Id>>,
  parse: decode.Decoder<unknown>,
): DetailsForm<Id> {
  const parsed =
    <T>(read: decode.Decoder<T>) =>
    (reply: unknown) =>
      read(parse(reply));
  return {
    keyword,
    flags,
    one: parsed(row),
    page: parsed(decode.array(row)),
    optional: parsed(decode.optional(row)),
    optionals: parsed(decode.array(decode.optional(row))),
  };
}

/** The parser takes a large whole number for a `bigint`, which only `data` may hold. */
function asNumbers(values: Record<string, number | bigint>): Record<string, number> {
  const hasBigint = Object.values(values).some((value) => typeof value === "bigint");
  return hasBigint ? decode.numbers(values) : (values as Record<string, number>);
}

function fromJson(parsed: unknown): Details {
  const row = parsed as JsonRow;
  return {
    item: row.item,
    score: decode.number(row.score),
    rank: row.rank,
    tier: row.tier,
    values: asNumbers(row.values),
    standing: row.standing,
    visible: decode.boolean(row.visible),
    tags: row.tags,
    data: row.data,
    mine: row.mine ?? null,
    means: row.means,
    previous: row.previous ?? null,
    outcome: row.outcome ?? null,
    at: decode.optionalTime(row.at),
    filled: row.filled ?? null,
    people: row.people ?? {},
    histograms: row.histograms ? decode.histograms(row.histograms) : {},
  };
}
