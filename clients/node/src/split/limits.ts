// What a split board refuses, in the server's place or because no merge would be exact.

import { HotError, UnsupportedError } from "../errors.js";
import type { FilterOptions } from "../options.js";
import type { Definition, Window } from "./shards.js";

export const MOST_ROWS = 10_000;

const USES_TIER = /(?<![\w.$])tier\b/;

export function checkPage(count: number, offset: number, width = 1): void {
  const areCounts = [count, offset, width].every((n) => Number.isInteger(n) && n >= 0);
  if (!areCounts || count * Math.max(width, 1) > MOST_ROWS) {
    const message = `ERR a page has 0 to ${MOST_ROWS} rows, and its offset can't be negative`;
    throw new HotError("ERR", message);
  }
}

/** The window that is read. Empty if it is unknown, which the server will say. */
export function checkedWindow(definition: Definition, options: FilterOptions): Window {
  const { window: name = definition.default_window, filter = "" } = options;
  const window = definition.windows[name] ?? {};
  if (USES_TIER.test(typeof filter === "string" ? filter : filter.strings.join(" "))) {
    checkTiers(window);
  }
  return window;
}

export function checkTiers(window: Window): void {
  if (window.tiers?.by === "percentile") {
    throw new UnsupportedError(
      "A percentile tier is relative to one shard, so neither details nor a filter may use it",
    );
  }
}
