import { randomFillSync } from "node:crypto";

const TOKEN_BYTES = 9;

// Random bytes are drawn in bulk, because a draw costs more than the rest of a call.
const pool = Buffer.alloc(256 * TOKEN_BYTES);
let used = pool.length;

/** A token for `RETRY`, of 12 characters. */
export function randomToken(): string {
  if (used === pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  used += TOKEN_BYTES;
  return pool.toString("base64", used - TOKEN_BYTES, used);
}
