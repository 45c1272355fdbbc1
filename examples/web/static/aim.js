// What the visitor is aiming at, which must not move away from under a click or a key.

import { find, findInput } from "./dom.js";

// A finger leaves the list between the two taps of a double tap.
const LINGER_MS = 1000;

/** @type {Set<Element>} */
const pointedAt = new Set();

// A clicked button has the focus too, and any key makes it :focus-visible. Only Tab shows that the
// visitor steers by the focus.
let isTabbing = false;
addEventListener("keydown", ({ key }) => (isTabbing ||= key === "Tab"));
addEventListener("pointerdown", () => (isTabbing = false));

// The pointer that opened the dialog may still lie on the list, but it aims at nothing until it moves.
find("dialog").addEventListener("close", () => pointedAt.clear());

/**
 * @param {HTMLElement} list
 * @param {() => void} redraw Called when the list may move again.
 */
export function holdWhilePointedAt(list, redraw) {
  let lingering = 0;
  list.onpointermove = list.onpointerdown = () => {
    clearTimeout(lingering);
    pointedAt.add(list);
    for (const slide of list.getAnimations({ subtree: true })) slide.finish();
  };
  list.onpointerleave = ({ pointerType }) => {
    const release = () => {
      pointedAt.delete(list);
      redraw();
    };
    lingering = setTimeout(release, pointerType === "mouse" ? 0 : LINGER_MS);
  };
}

/**
 * Whether all its rows must stay where they are.
 * @param {HTMLElement} list
 */
export const isHeld = (list) =>
  pointedAt.has(list) ||
  findInput("#hold").checked ||
  // Closing the dialog gives the focus back to the row that opened it.
  find("dialog").matches("[open]");

/**
 * Whether the next key is meant for this row. The focus follows it, so it may move but not leave.
 * @param {HTMLElement} row
 */
export const isTabbedTo = (row) => isTabbing && row.contains(document.activeElement);
