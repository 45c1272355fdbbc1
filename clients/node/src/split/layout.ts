// Checks that a split board has as many shards as it is opened with, and creates them together.
// Each shard's definition says which shard of how many it is. So any one shard proves the number,
// and the missing ones can be defined from it: after a loss, or while another client creates them.

import { flag } from "../arguments.js";
import * as decode from "../decode.js";
import { knownBoards, shared, UnguardedKey } from "../definitions.js";
import type { KnownBoards, Restorable } from "../definitions.js";
import { HotError } from "../errors.js";
import { parseJson, writeJson } from "../json.js";
import type { Definition } from "../options.js";
import type { Info, JsonObject } from "../results.js";
import type { Client } from "../transport/index.js";

type Found = (Info | null)[];

/** The option by which a split board tells a `Board` that it is a shard. It is not exported. */
export const LAYOUT = Symbol("layout");

const layoutsByClient = new WeakMap<KnownBoards, Map<string, Layout>>();

export class Layout implements Restorable {
  readonly #known: KnownBoards;
  readonly #name: string;
  readonly #shards: UnguardedKey[];
  readonly #first: UnguardedKey;
  readonly #beyond: UnguardedKey;
  #lastSeen?: JsonObject;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #turns = 0;

  /** All handles of a split board on one client share a layout. */
  static of(client: Client, name: string, count: number): Layout {
    const known = knownBoards(client);
    const layouts = layoutsByClient.get(known) ?? new Map<string, Layout>();
    const layout = layouts.get(`${name}:${count}`) ?? new Layout(client, name, count);
    layoutsByClient.set(known, layouts.set(`${name}:${count}`, layout));
    return layout;
  }

  private constructor(client: Client, name: string, count: number) {
    const keyAt = (index: number) => new UnguardedKey(client, `${name}:${index}`);
    this.#known = knownBoards(client);
    this.#name = name;
    this.#shards = Array.from({ length: count }, (_, index) => keyAt(index));
    this.#first = keyAt(0);
    this.#beyond = keyAt(count);
  }

  get keys(): string[] {
    return this.#shards.map(({ name }) => name);
  }

  /** Whether this client has seen that all shards are defined. */
  isChecked(): boolean {
    return this.#known.get(this.#first.name) === this;
  }

  /** Whether a command can be sent at once, without overtaking one that waits for `open`. */
  isReady(): boolean {
    return this.#turns === 0 && this.isChecked();
  }

  /** Checks the shards. A first write creates all of them, with the default definition. */
  open(mayCreate: boolean): Promise<void> {
    return this.#inTurn(async () => {
      if (this.isChecked()) return;
      const found = await this.#survey();
      if (mayCreate && !found.some(Boolean)) await this.#askLeaveToCreate();
      await this.#complete(found, mayCreate ? {} : undefined);
    });
  }

  readonly restore = shared(() => this.#inTurn(() => this.#restore()));

  define(definition: Definition, force?: boolean): Promise<void> {
    const wanted = parsed(definition);
    return this.#inTurn(async () => {
      const found = await this.#survey();
      // Only FORCE may discard what writes have put into default boards.
      if (!found.some(Boolean) || found.some((info) => info?.defined)) {
        await this.#complete(found, wanted);
      }
      await Promise.all(
        this.#shards.map(({ call }, index) => {
          const args = [this.#forShard(index, wanted), ...flag("FORCE", force)];
          return call("HOT.DEFINE", args, decode.nothing);
        }),
      );
      await this.#restore();
    });
  }

  /** Calls that are made together must reach the shards in their order. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    this.#turns++;
    const done = this.#lastTurn.then(work).finally(() => this.#turns--);
    this.#lastTurn = done.catch(() => undefined);
    return done;
  }

  async #restore(): Promise<void> {
    await this.#complete(await this.#survey(), this.#lastSeen);
  }

  async #survey(): Promise<Found> {
    const infos = await Promise.all([...this.#shards, this.#beyond].map((key) => key.look()));
    // An empty default board says nothing about the number of shards.
    const found = infos.map((info) => (info?.defined || info?.items ? info : null));
    const beyond = found.pop();
    const places = found.map(
      (info) => info?.definition.shard as { index: number; of: number } | undefined,
    );
    for (const [index, place] of places.entries()) {
      if (place && (place.index !== index || place.of !== found.length)) {
        throw this.#mismatch(`${this.#name}:${index} is shard ${place.index} of ${place.of}`);
      }
    }
    if (beyond) throw this.#mismatch(`${this.#beyond.name} exists too`);
    if (found.some(Boolean) && found.includes(null) && !places.some(Boolean) && !this.#lastSeen) {
      throw this.#mismatch(
        `${this.#name}:${found.indexOf(null)} is missing. ` +
          'If the number is right, define that key with its "shard"',
      );
    }
    return found;
  }

  #mismatch(cause: string): HotError {
    const message = `ERR ${this.#name} is opened with ${this.#shards.length} shards, but ${cause}`;
    return new HotError("ERR", message);
  }

  /** A write that stores nothing gets NOBOARD from a server with `hot.auto-create no`. */
  async #askLeaveToCreate(): Promise<void> {
    try {
      await this.#first.call("HOT.SET", ["redis-hot:probe", "AVAILABLE", "1"], decode.nothing);
    } catch (error) {
      if (error instanceof HotError && error.code === "NOBOARD") throw error;
    }
  }

  /** Defines the lost shards like the others, or by `ifNone` if there are no others. */
  async #complete(found: Found, ifNone: JsonObject | undefined): Promise<void> {
    const lost = [...this.#shards.entries()].filter(([index]) => !found[index]?.defined);
    const wasInUse = this.#lastSeen !== undefined || found.some((info) => info?.items);
    if (lost.length === found.length) {
      if (!ifNone) return;
      // Of two clients that start at once, the one that gets the first shard decides.
      await this.#first.defineIfLost(this.#forShard(0, ifNone));
      found = await this.#survey();
    }
    const [newest = ifNone ?? {}] = found
      .flatMap((info) => (info?.defined ? [info.definition] : []))
      .sort((a, b) => Number(b.version) - Number(a.version));
    await Promise.all(lost.map(([index, key]) => key.defineIfLost(this.#forShard(index, newest))));
    if (wasInUse) for (const [, key] of lost) key.warnOfLoss();
    this.#lastSeen = newest;
    for (const { name } of this.#shards) this.#known.set(name, this);
  }

  #forShard(index: number, definition: JsonObject): string {
    return writeJson({ ...definition, shard: { index, of: this.#shards.length } });
  }
}

function parsed(definition: Definition): JsonObject {
  let value: unknown;
  try {
    value = typeof definition === "string" ? parseJson(definition) : definition;
  } catch (cause) {
    throw new HotError("ERR", `ERR the definition is not JSON: ${String(cause)}`, { cause });
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new HotError("ERR", "ERR the definition must be a JSON object");
  }
  return value as JsonObject;
}
