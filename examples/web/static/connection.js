// The tab's one WebSocket. Browsers allow a site only six HTTP connections, but hundreds of these.

/** @import { Answer, Choices, Click, Shop, Update } from "./shop.js" */

// The server sends something every few seconds, even while Redis is hung.
const SILENCE_MS = 10_000;
const RETRY_MS = 1000;

export class Connection {
  /** The last that was heard of it. @type {Shop | undefined} */
  shop;
  /** Why that may be out of date. @type {string | undefined} */
  trouble = "Connecting";
  /** The clicks that await an answer, oldest first. @type {Click[]} */
  pending = [];

  /** @type {WebSocket | undefined} */
  #socket;
  #watchdog = 0;
  #page;

  /** @param {{choices(): Choices, answered(click: Click, answer: Answer): void, changed(): void}} page */
  constructor(page) {
    this.#page = page;
    this.#open();
  }

  sendChoices() {
    this.#send();
  }

  /** @param {Click} click */
  sendClick(click) {
    if (this.trouble) {
      this.#page.answered(click, failure(this.trouble));
    } else {
      this.pending.push(click);
      this.#send(click);
    }
    this.#page.changed();
  }

  /** @param {Click} [click] */
  #send(click) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify({ choices: this.#page.choices(), click }));
  }

  #open() {
    this.#socket = new WebSocket(`ws://${location.host}/live`);
    this.#socket.onopen = () => this.#send();
    this.#socket.onclose = () => this.#startOver();
    this.#socket.onmessage = ({ data }) => {
      this.#expectMessage();
      this.#take(JSON.parse(data));
    };
    this.#expectMessage();
  }

  #expectMessage() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#startOver(), SILENCE_MS);
  }

  #startOver() {
    clearTimeout(this.#watchdog);
    if (this.#socket) this.#socket.onclose = null;
    this.#socket?.close();
    setTimeout(() => this.#open(), RETRY_MS);
    const trouble = "The shop's server is not answering";
    this.#take({ answers: this.pending.map(() => failure(trouble)), trouble });
  }

  /** @param {Update} update */
  #take({ answers, shop, trouble }) {
    this.shop = shop ?? this.shop;
    this.trouble = trouble;
    const answered = this.pending.splice(0, answers.length);
    answered.forEach((click, index) => this.#page.answered(click, answers[index]));
    this.#page.changed();
  }
}

/**
 * @param {string} error
 * @returns {Answer}
 */
const failure = (error) => ({ commands: [], changed: false, error, outage: true });
