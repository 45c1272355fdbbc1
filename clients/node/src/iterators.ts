import type { Call } from "./call.js";
import * as decode from "./decode.js";
import { HotError } from "./errors.js";
import type { IteratorOptions, ListOptions, PageOptions } from "./options.js";
import type { Scored } from "./results.js";

const PAGE_SIZE = 100;

/** Walks a list. Ids are read as bytes, since the next page starts from the last of them. */
export async function* paginate<Read extends Scored<Buffer>, Entry>(
  read: (count: number, options: PageOptions) => Promise<Read[]>,
  present: (entry: Read) => Entry,
  { pageSize = PAGE_SIZE, ...options }: ListOptions & IteratorOptions,
): AsyncGenerator<Entry, void> {
  if (pageSize < 1) throw new RangeError("pageSize must be at least 1");
  let page = await read(pageSize, options);
  for (let offset = pageSize, byOffset = false; ; offset += pageSize) {
    yield* page.map(present);
    const after = page[pageSize - 1];
    if (!after) return;
    try {
      page = await read(pageSize, { ...options, ...(byOffset ? { offset } : { after }) });
    } catch (error) {
      // A decay window refuses AFTER. Any other mistake comes up again with OFFSET.
      if (byOffset || !(error instanceof HotError && error.code === "ERR")) throw error;
      byOffset = true;
      page = await read(pageSize, { ...options, offset });
    }
  }
}

/** Follows the cursor of HOT.SCAN or HOT.EXPORT. */
export async function* scan<Entry>(
  call: Call,
  name: string,
  entries: decode.Decoder<Entry[]>,
  { pageSize = PAGE_SIZE }: IteratorOptions,
): AsyncGenerator<Entry, void> {
  let cursor = "0";
  do {
    const args = [cursor, "COUNT", String(pageSize)];
    const [next, page] = await call(name, args, (reply) => reply as unknown[]);
    yield* entries(page);
    cursor = decode.text(next);
  } while (cursor !== "0");
}
