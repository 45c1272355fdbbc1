// Asking before a change, making it, and saying how it went.

import { ask, refreshAll, whenLiveAgain } from "./api.js";
import { h, patch } from "./dom.js";
import { note, problem } from "./parts.js";

/**
 * Asks in a dialog. Escape cancels. With no `action`, it only shows its content.
 * @param {string} title
 * @param {Child} content
 * @param {string | false} action
 * @returns {Promise<boolean>}
 */
export function confirmed(title, content, action) {
  const buttons = h(
    "form",
    { method: "dialog", class: "buttons" },
    h("button", { autofocus: true }, action ? "Cancel" : "Close"),
    action && h("button", { class: "main", value: "yes" }, action),
  );
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content, buttons);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** Runs a screen's actions, one at a time, and says how the latest one went. */
export class Actions {
  element = h("div", { role: "status" });
  #isBusy = false;

  /** @param {Child[]} content */
  say = (...content) => patch(this.element, h("p", {}, content));

  /** @param {() => Promise<unknown>} work */
  async run(work) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    patch(this.element);
    try {
      await work();
    } catch (failure) {
      const { message, isRefusal } = /** @type {import("./api.js").Failure} */ (failure);
      const shown = problem(message);
      this.element.replaceChildren(shown);
      // Beside "Live", an outage is past. But the cause stays, since a replica or a full disk stops only writes.
      const past = h("p", {}, `Check whether that took effect. It ended with this error: ${message}`);
      if (isRefusal === false) whenLiveAgain(() => shown.replaceWith(past));
    }
    this.#isBusy = false;
    refreshAll();
  }

  /**
   * @param {string} action
   * @param {Params} target
   * @param {[changed: string, unchanged: string]} words
   */
  change = (action, target, words) =>
    this.run(async () => this.say(words[(await ask(action, target)).changed ? 0 : 1]));
}

export const readOnlyNote = () => note("The console is read-only. To make changes, start it with --allow-writes.");
