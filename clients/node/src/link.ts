import { setTimeout as sleep } from "node:timers/promises";
import { debuglog } from "node:util";
import { mayPass } from "./errors.js";
import type { Send, Transport } from "./transport/index.js";

const debug = debuglog("redis-hot");

const FIRST_PAUSE = 50;
const LONGEST_PAUSE = 2000;

export const LOST = Symbol("lost");

/** A stream's own connection to a key's primary. Only after it reports `LOST` is it another one. */
export class Link {
  readonly #transport: Transport;
  readonly #patience: number;
  readonly #signal: AbortSignal;
  #connection?: { send: Promise<Send>; lifetime: AbortController };
  #pause = FIRST_PAUSE;

  /** `patience` is how long a reply may take. `signal` closes the link for good. */
  constructor(transport: Transport, patience: number, signal: AbortSignal) {
    this.#transport = transport;
    this.#patience = patience;
    this.#signal = signal;
    signal.addEventListener("abort", this.#drop);
  }

  /** Gives the step's result or, after a pause, `LOST` if it is worth trying again. */
  async attempt<T>(step: (send: Send) => Promise<T>): Promise<T | typeof LOST> {
    this.#signal.throwIfAborted();
    try {
      const result = await step(this.#send);
      this.#pause = FIRST_PAUSE;
      return result;
    } catch (error) {
      if (!mayPass(error)) throw error;
      this.#drop();
      debug("%s lost its connection: %s", this.#transport.key, error);
      await sleep(this.#pause, undefined, { signal: this.#signal });
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE);
      return LOST;
    }
  }

  readonly #send: Send = async (command, binary) => {
    const { send, lifetime } = (this.#connection ??= this.#connect());
    return this.#inTime((await this.#inTime(send, lifetime))(command, binary), lifetime);
  };

  #connect() {
    const lifetime = new AbortController();
    return { send: this.#transport.connect(lifetime.signal), lifetime };
  }

  /** Rejects as soon as the connection is dropped, which it is if `work` takes too long. */
  #inTime<T>(work: Promise<T>, { signal }: AbortController): Promise<T> {
    const timer = setTimeout(this.#drop, this.#patience);
    let giveUp: () => void;
    return new Promise<T>((resolve, reject) => {
      giveUp = () => {
        reject(new Error("The connection was dropped"));
      };
      signal.addEventListener("abort", giveUp);
      work.then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    });
  }

  readonly #drop = () => {
    this.#connection?.lifetime.abort();
    this.#connection = undefined;
  };
}
