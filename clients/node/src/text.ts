// Ids as strings, with no loss. A byte that is not part of valid UTF-8 becomes a lone surrogate,
// as in the other clients, and such a string is sent back as the same bytes.

import { isUtf8 } from "node:buffer";
import type { Argument, Send } from "./transport/index.js";

const FIRST_ESCAPE = 0xdc00;
const ESCAPE = /([\udc80-\udcff])/u;
const CHARACTER_LENGTHS = [1, 2, 3, 4];

export function toText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = "";
  for (let at = 0; at < bytes.length;) {
    const length = CHARACTER_LENGTHS.find((each) => isUtf8(bytes.subarray(at, at + each)));
    text += length
      ? bytes.toString("utf8", at, at + length)
      : String.fromCharCode(FIRST_ESCAPE + bytes.readUInt8(at));
    at += length ?? 1;
  }
  return text;
}

/** A string with no escaped byte stays a string, which the libraries send faster. */
export function unescaped(argument: Argument): Argument {
  if (typeof argument !== "string" || !ESCAPE.test(argument)) return argument;
  const parts = argument.split(ESCAPE);
  return Buffer.concat(
    parts.map((part, index) =>
      index % 2 ? Buffer.of(part.charCodeAt(0) - FIRST_ESCAPE) : Buffer.from(part),
    ),
  );
}

/** Reads the reply as bytes in any case, and makes strings of them itself if it is asked for text. */
export function lossless(send: Send): Send {
  return (command, binary) => (binary ? send(command, true) : send(command, true).then(withText));
}

/** Whether a library or the server may have put U+FFFD in the place of a byte. */
export function mayHaveLostBytes(reply: unknown): boolean {
  if (Array.isArray(reply)) return reply.some(mayHaveLostBytes);
  return typeof reply === "string" && reply.includes("\ufffd");
}

function withText(reply: unknown): unknown {
  if (Buffer.isBuffer(reply)) return toText(reply);
  if (Array.isArray(reply)) return reply.map(withText);
  if (typeof reply !== "object" || reply === null) return reply;
  return Object.fromEntries(Object.entries(reply).map(([name, each]) => [name, withText(each)]));
}
