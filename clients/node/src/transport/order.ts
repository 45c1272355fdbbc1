// Keeps a board's commands in order, although its reads use other connections than its writes.
// A read waits for the writes before it. A write waits only for the reads that were made together
// with it, so that it is not held up by the list that another request is waiting for.

import type { Send } from "./transport.js";
import { MAY_WAIT } from "./reads.js";

class Turns {
  unanswered = 0;
  /** The shared connection answers in order, so its last command stands for all. */
  #lastWrite?: Promise<unknown>;
  /** Settles when the last write that had to wait is sent. */
  #held?: Promise<unknown>;
  readonly #readsOfThisTick = new Set<Promise<unknown>>();

  read(send: () => Promise<unknown>): Promise<unknown> {
    const reply = this.#lastWrite ? this.#lastWrite.then(send, send) : send();
    this.#readsOfThisTick.add(reply);
    process.nextTick(() => this.#readsOfThisTick.delete(reply));
    return reply;
  }

  write(send: () => Promise<unknown>): Promise<unknown> {
    if (!this.#held && this.#readsOfThisTick.size === 0) return (this.#lastWrite = send());
    const held = (this.#held = Promise.allSettled([this.#held, ...this.#readsOfThisTick]));
    this.#readsOfThisTick.clear();
    return (this.#lastWrite = held.then(() => {
      if (this.#held === held) this.#held = undefined;
      return send();
    }));
  }
}

const turnsByClient = new WeakMap<object, Map<string, Turns>>();

export function inOrder(client: object, key: string, shared: Send, aside: Send): Send {
  const turnsByKey = turnsByClient.get(client) ?? new Map<string, Turns>();
  turnsByClient.set(client, turnsByKey);
  return (command, binary) => {
    const turns = turnsByKey.get(key) ?? new Turns();
    const reply = MAY_WAIT.has(command[0])
      ? turns.read(() => aside(command, binary))
      : turns.write(() => shared(command, binary));
    if (turns.unanswered++ === 0) turnsByKey.set(key, turns);
    const note = () => {
      if (--turns.unanswered === 0) turnsByKey.delete(key);
    };
    reply.then(note, note);
    return reply;
  };
}
