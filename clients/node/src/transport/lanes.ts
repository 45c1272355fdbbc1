// Connections for the reads that may wait, beside one that the application shares.

import { debuglog } from "node:util";
import { mayPass, replyCode } from "../errors.js";
import type { Send } from "./transport.js";

const debug = debuglog("redis-hot");

const MOST_LANES = 8;
/** A connection that has been idle for long may have been cut without notice. */
const LONGEST_IDLE = 30_000;
/** How long a read may go on in a lane that is no longer wanted. */
const GRACE = 5000;
const PAUSE_AFTER_FAILURE = 5000;

/** A connection that never reconnects, and does not keep the process alive. */
export interface Twin {
  send: Send;
  isOpen(): boolean;
}

/** `signal` closes the connection. */
type OpenTwin = (signal: AbortSignal) => Promise<Twin>;

/** The lane gave no answer, so the shared connection must be asked. */
export const UNANSWERED = Symbol("unanswered");

class Lane {
  readonly lifetime = new AbortController();
  readonly opening: Promise<Twin | undefined>;
  twin?: Twin;
  reads = 0;
  /** Closes the lane when it has been idle for long, or when its grace ends. */
  timer?: NodeJS.Timeout;

  constructor(open: OpenTwin) {
    this.opening = open(this.lifetime.signal).then(
      (twin) => (this.twin = twin),
      (error: unknown) => {
        debug("lists are read on the shared connection for now: %s", error);
        return undefined;
      },
    );
  }

  close(): void {
    clearTimeout(this.timer);
    this.lifetime.abort();
  }
}

export class Lanes {
  readonly #open: OpenTwin;
  readonly #lanes = new Set<Lane>();
  #notBefore = 0;

  constructor(open: OpenTwin) {
    this.#open = open;
  }

  /** Gives the reply, or `UNANSWERED`. */
  readonly send: Send = async (command, binary) => {
    const lane = this.#choose();
    if (!lane) return UNANSWERED;
    lane.reads++;
    try {
      const twin = lane.twin ?? (await lane.opening);
      if (twin) return await twin.send(command, binary);
      if (this.#lanes.has(lane)) this.#notBefore = performance.now() + PAUSE_AFTER_FAILURE;
      this.#retire(lane);
      return UNANSWERED;
    } catch (error) {
      const code = replyCode(error);
      const isLost = lane.lifetime.signal.aborted || !lane.twin?.isOpen();
      // After a timeout too, since the next read would wait behind this one.
      if (isLost || !code) this.#retire(lane);
      // The user's client knows how to follow a redirection, or to wait for its server. It may also
      // have logged in by a command, of which its options say nothing.
      const isDenied = code === "NOAUTH" || code === "NOPERM";
      if (isLost || isDenied || (code && mayPass(error))) return UNANSWERED;
      throw error;
    } finally {
      if (--lane.reads === 0) this.#rest(lane);
    }
  };

  /** For when the shared connection closes, or may come back to another server or database. */
  readonly retireAll = () => {
    for (const lane of this.#lanes) this.#retire(lane);
  };

  #choose(): Lane | undefined {
    let best;
    for (const lane of this.#lanes) {
      if (lane.twin?.isOpen() === false) this.#retire(lane);
      else if (lane.reads === 0) return lane;
      else if (!best || lane.reads < best.reads) best = lane;
    }
    if (this.#lanes.size >= MOST_LANES || performance.now() < this.#notBefore) return best;
    const lane = new Lane(this.#open);
    lane.timer = setTimeout(() => {
      if (lane.reads === 0) this.#retire(lane);
    }, LONGEST_IDLE).unref();
    this.#lanes.add(lane);
    return lane;
  }

  #rest(lane: Lane): void {
    if (this.#lanes.has(lane)) lane.timer?.refresh();
    else lane.close();
  }

  #retire(lane: Lane): void {
    if (!this.#lanes.delete(lane)) return;
    clearTimeout(lane.timer);
    if (lane.reads === 0) lane.close();
    else lane.timer = setTimeout(lane.close.bind(lane), GRACE);
  }
}
