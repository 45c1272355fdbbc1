// What a client remembers of the boards that it has defined, so that it can define them again.

import { caller, type Call } from "./call.js";
import * as decode from "./decode.js";
import { HotError } from "./errors.js";
import { writeJson } from "./json.js";
import type { Info } from "./results.js";
import { original, transportFor, type Argument, type Client } from "./transport/index.js";

export interface Restorable {
  /** Defines the board again if it is lost, and otherwise notes its present definition. */
  restore(): Promise<void>;
}

/** The boards by key. */
export type KnownBoards = Map<string, Restorable>;

const knownByClient = new WeakMap<object, KnownBoards>();

export function knownBoards(client: Client): KnownBoards {
  const known = knownByClient.get(original(client)) ?? new Map<string, Restorable>();
  knownByClient.set(original(client), known);
  return known;
}

/** A board at one key. */
export class DefinedBoard implements Restorable {
  readonly #key: UnguardedKey;
  #definition: Argument;

  constructor(key: UnguardedKey, definition: Argument) {
    this.#key = key;
    this.#definition = definition;
  }

  readonly restore = shared(async () => {
    const info = await this.#key.look();
    if (info?.defined) {
      // The server may have kept a higher version, or a time zone that was left out.
      this.#definition = writeJson(info.definition);
    } else {
      await this.#key.defineIfLost(this.#definition);
      this.#key.warnOfLoss();
    }
  });
}

/** The commands that check and restore a board. */
export class UnguardedKey {
  readonly call: Call;

  constructor(
    client: Client,
    readonly name: string,
  ) {
    const { send, key } = transportFor(client, name);
    this.call = caller(send, key, false);
  }

  /** Null if the key holds no board. */
  async look(): Promise<Info | null> {
    try {
      return await this.call("HOT.INFO", [], decode.info);
    } catch (error) {
      if (error instanceof HotError && ["NOBOARD", "WRONGTYPE"].includes(error.code)) return null;
      throw error;
    }
  }

  defineIfLost(definition: Argument): Promise<void> {
    return this.call("HOT.DEFINE", [definition, "NX"], decode.nothing);
  }

  warnOfLoss(): void {
    const message = `The board ${this.name} was lost with its data, and has been defined again`;
    process.emitWarning(message, "RedisHotWarning");
  }
}

/** Callers that come while the work is under way wait for that run, and go on in their order. */
export function shared(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  return () => (running ??= work().finally(() => (running = undefined)));
}
