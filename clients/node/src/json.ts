// JSON in which a whole number keeps all of its digits. Node's own parser and writer have no way to
// handle a number's text, so such a number passes through them as a string with a secret prefix.

import { randomUUID } from "node:crypto";
import type { Json } from "./results.js";

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");
const MANY_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const WHOLE_NUMBER = /^-?\d+$/;

/** A whole number outside the safe range of `number` becomes a `bigint`. */
export function parseJson(text: string): Json {
  if (!MANY_DIGITS.test(text)) return JSON.parse(text) as Json;
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    WHOLE_NUMBER.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  ) as Json;
}

/** Writes a `bigint` in digits. NaN and Infinity stay for the server to refuse, not to become null. */
export function writeJson(value: unknown): string {
  const marked = JSON.stringify(value, function (this: Record<string, unknown>, name, each) {
    // A program may have given bigints a `toJSON`, which has already been applied to `each`.
    const original = this[name];
    const isSpecial =
      typeof original === "bigint" || (typeof original === "number" && !Number.isFinite(original));
    return isSpecial ? MARK + String(original) : (each as unknown);
  });
  return marked.replace(MARKED, "$1");
}
