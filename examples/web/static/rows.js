// Puts a list's rows in order, but never moves one that the visitor may be aiming at.

import { find, findInput } from "./dom.js";

// A finger leaves the list between the two taps of a double tap.
const LINGER_MS = 1000;
const SLIDE = { duration: 350, easing: "ease-out" };
const calm = matchMedia("(prefers-reduced-motion: reduce)");

/** @type {Set<Element>} */
const pointedAt = new Set();

/**
 * @param {HTMLElement} list
 * @param {() => void} redraw Called when the list may move again.
 */
export function holdWhileInUse(list, redraw) {
  let lingering = 0;
  list.onpointerenter = () => {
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

/** @param {HTMLElement} list */
const isHeld = (list) =>
  pointedAt.has(list) ||
  list.matches(":has(:focus-visible)") ||
  findInput("#hold").checked ||
  // Closing the dialog gives the focus back to the row that opened it.
  find("dialog").matches("[open]");

/**
 * Gives the list a row for each key, from the template that it names. A list that is held keeps
 * the rows that it has, and those that no longer belong get the class `gone`.
 * @param {HTMLElement} list
 * @param {string[]} keys
 * @returns {Map<string, HTMLElement>} The rows that it now shows.
 */
export function arrange(list, keys) {
  const children = /** @type {HTMLElement[]} */ ([...list.children]);
  const old = new Map(children.map((row) => [String(row.dataset.key), row]));
  const oldTops = new Map(children.map((row) => [row, row.offsetTop]));
  const order = isHeld(list)
    ? [...new Set([...old.keys(), ...keys])].slice(0, Math.max(old.size, keys.length))
    : keys;
  const rows = new Map(order.map((key) => [key, old.get(key) ?? newRow(list, key)]));

  const focused = /** @type {HTMLElement | null} */ (list.querySelector(":focus"));
  for (const [key, row] of old) if (!rows.has(key)) row.remove();
  [...rows].forEach(([key, row], index) => {
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
    row.classList.toggle("gone", !keys.includes(key));
  });
  focused?.focus({ preventScroll: true }); // Moving a row drops its focus.
  if (!calm.matches) for (const row of rows.values()) slide(row, oldTops.get(row));
  list.classList.toggle("behind", order.some((key, index) => key !== keys[index]));
  return rows;
}

/**
 * @param {HTMLElement} list
 * @param {string} key
 */
function newRow(list, key) {
  const template = /** @type {HTMLTemplateElement} */ (find(`#${list.dataset.template}`));
  const row = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
  row.dataset.key = key;
  return row;
}

/**
 * @param {HTMLElement} row
 * @param {number | undefined} oldTop
 */
function slide(row, oldTop) {
  if (oldTop === undefined) row.animate({ opacity: [0, 1] }, SLIDE);
  else if (oldTop !== row.offsetTop) {
    row.animate({ translate: [`0 ${oldTop - row.offsetTop}px`, "0 0"] }, SLIDE);
  }
}
