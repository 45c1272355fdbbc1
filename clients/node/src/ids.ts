import type { Details, Scored } from "./results.js";
import { toText } from "./text.js";

/** Turns ids that were read as bytes, to be compared or sent back, into what the user asked for. */
export class IdForm<Id> {
  readonly id: (bytes: Buffer) => Id;

  constructor(binary: boolean) {
    this.id = (bytes) => (binary ? bytes : toText(bytes)) as Id;
  }

  readonly scored = ({ item, score }: Scored<Buffer>): Scored<Id> => ({
    item: this.id(item),
    score,
  });

  readonly details = (details: Details<Buffer>): Details<Id> => ({
    ...details,
    item: this.id(details.item),
    tags: details.tags.map(this.id),
  });
}
