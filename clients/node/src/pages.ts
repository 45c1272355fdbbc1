// The three forms of a page, which HOT.TOP and HOT.BTOP share.

import { listArguments } from "./arguments.js";
import * as decode from "./decode.js";
import type { MovesOptions, PageOptions } from "./options.js";
import type { Details, Scored } from "./results.js";
import type { Argument } from "./transport/index.js";

export type Page<Entry> = [args: Argument[], decode: decode.Decoder<Entry[]>];

export function ofIds<Id>(count: number, options: PageOptions): Page<Id> {
  if (bringsDetails(options)) return projected(count, options, ({ item }: Details<Id>) => item);
  return [[String(count), ...listArguments(options)], decode.ids];
}

export function ofScores<Id>(count: number, options: PageOptions): Page<Scored<Id>> {
  if (bringsDetails(options)) {
    return projected(count, options, ({ item, score }: Details<Id>) => ({ item, score }));
  }
  return [[String(count), "WITHSCORES", ...listArguments(options)], decode.scores];
}

export function ofDetails<Id>(count: number, options: PageOptions): Page<Details<Id>> {
  return [[String(count), "DETAILS", ...listArguments(options)], decode.array(decode.details<Id>)];
}

/** With these the server replies with details, whatever was asked. */
function bringsDetails({ viewer, moves }: PageOptions & MovesOptions): boolean {
  return viewer !== undefined || moves === true;
}

function projected<Id, Entry>(
  count: number,
  options: PageOptions,
  project: (details: Details<Id>) => Entry,
): Page<Entry> {
  const [args, details] = ofDetails<Id>(count, options);
  return [args, (reply) => details(reply).map(project)];
}
