// Asking the console, once or again and again.

const PAUSE_MS = 1000;
// Each refusal counts as an error in the server's statistics, and seldom passes by itself.
const PAUSE_AFTER_REFUSAL_MS = 10_000;
const SECRET = "redis-hot-key";

export const CONSOLE_AWAY = 0;
export const SIGNED_OUT = 401;
export const SERVER_AWAY = 503;
export const SERVER_SLOW = 504;

export class Failure extends Error {
  /**
   * @param {number} status
   * @param {{message: string, field?: string, position?: number}} body
   */
  constructor(status, { message, field, position }) {
    super(message);
    this.status = status;
    this.field = field;
    this.position = position;
  }

  /** Whether the request itself is at fault, and not the way to the server. */
  get isRefusal() {
    return ![CONSOLE_AWAY, SIGNED_OUT, SERVER_AWAY, SERVER_SLOW].includes(this.status);
  }
}

/** @param {string} secret */
export const rememberSecret = (secret) => localStorage.setItem(SECRET, secret);

/**
 * @param {string} path
 * @param {object} [body] makes it a POST
 */
export async function ask(path, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(SECRET)}`, "Content-Type": "application/json" };
  try {
    const response = await fetch(`/api/${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    const answer = await response.json();
    if (!response.ok) throw new Failure(response.status, answer);
    return answer;
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(CONSOLE_AWAY, { message: "redis-hot web is not answering." });
  }
}

/** @type {Set<Follower<any>>} */
const followers = new Set();
let isPaused = false;

/** Gets a `change` event whenever any follower has heard something. */
export const connection = new EventTarget();

/** What keeps the followers from their answers at present. */
export const hindrances = () => [...followers].flatMap(({ failure }) => (failure?.isRefusal === false ? failure : []));

/** @param {() => void} then runs once, at the next answer with which nothing is hindered */
export function whenLiveAgain(then) {
  const check = () => (hindrances().length ? whenLiveAgain(then) : then());
  connection.addEventListener("change", check, { once: true });
}

/** @param {boolean} paused */
export function pause(paused) {
  isPaused = paused;
  if (!paused) refreshAll();
}

export const refreshAll = () => followers.forEach((follower) => follower.refresh());

/** @param {Follower<any>} [kept] */
export const stopAllBut = (kept) => followers.forEach((follower) => follower !== kept && follower.stop());

document.addEventListener("visibilitychange", () => document.hidden || isPaused || refreshAll());

/**
 * Keeps one view up to date, while the tab is visible and not paused.
 * @template Answer
 */
export class Follower {
  /** @type {Failure | undefined} */
  failure;
  #path = "";
  /** The number of the latest request. The reply to any other is out of date. */
  #turn = 0;
  #timer = 0;

  /**
   * @param {string} view
   * @param {(answer: Answer) => void} onAnswer
   * @param {(refusal: Failure) => void} onRefusal
   */
  constructor(view, onAnswer, onRefusal) {
    this.view = view;
    this.onAnswer = onAnswer;
    this.onRefusal = onRefusal;
  }

  /** @param {Params} params */
  follow(params) {
    const query = new URLSearchParams(params);
    // Tabs share an answer only if their URLs are equal.
    query.sort();
    this.#path = `${this.view}?${query}`;
    followers.add(this);
    this.refresh();
    return this;
  }

  stop() {
    clearTimeout(this.#timer);
    this.#turn += 1;
    followers.delete(this);
  }

  async refresh() {
    clearTimeout(this.#timer);
    const turn = ++this.#turn;
    const outcome = await ask(this.#path).catch((failure) => failure);
    if (turn !== this.#turn) return;
    this.failure = outcome instanceof Failure ? outcome : undefined;
    const again = () => document.hidden || (isPaused && !this.failure) || this.refresh();
    this.#timer = setTimeout(again, this.failure?.isRefusal ? PAUSE_AFTER_REFUSAL_MS : PAUSE_MS);
    if (!this.failure) this.onAnswer(outcome);
    else if (this.failure.isRefusal) this.onRefusal(this.failure);
    connection.dispatchEvent(new Event("change"));
  }
}
