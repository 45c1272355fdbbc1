// The three kinds of page, which HOT.TOP, HOT.BTOP and HOT.ITEMS share.

import { listArguments } from "./arguments.js";
import * as decode from "./decode.js";
import type { DetailsForm } from "./details.js";
import type { MovesOptions, PageOptions } from "./options.js";
import type { Details, Scored } from "./results.js";
import type { Argument } from "./transport/index.js";

export type Page<Entry> = [args: Argument[], decode: decode.Decoder<Entry[]>];

export function ofIds<Id>(form: DetailsForm<Id>, count: number, options: PageOptions): Page<Id> {
  if (bringsDetails(options)) return projected(ofDetails(form, count, options), ({ item }) => item);
  return [[String(count), ...listArguments(options)], decode.ids];
}

export function ofScores<Id>(
  form: DetailsForm<Id>,
  count: number,
  options: PageOptions,
): Page<Scored<Id>> {
  // With FILL, the server gives scores only among the details.
  if (bringsDetails(options) || options.fill?.length) {
    return projected(ofDetails(form, count, options), ({ item, score }) => ({ item, score }));
  }
  return [[String(count), "WITHSCORES", ...listArguments(options)], decode.scores];
}

export function ofDetails<Id>(
  form: DetailsForm<Id>,
  count: number,
  options: PageOptions,
): Page<Details<Id>> {
  return [[String(count), form.keyword, ...listArguments(options)], form.page];
}

/** With these the server replies with details, whatever was asked. */
function bringsDetails({ viewer, moves }: PageOptions & MovesOptions): boolean {
  return viewer !== undefined || moves === true;
}

function projected<From, To>([args, entries]: Page<From>, project: (entry: From) => To): Page<To> {
  return [args, (reply) => entries(reply).map(project)];
}
