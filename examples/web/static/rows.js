// Puts a list's rows in order, except for those that the visitor is aiming at.

import { isHeld, isTabbedTo } from "./aim.js";
import { find } from "./dom.js";

const SLIDE = { duration: 350, easing: "ease-out" };
const calm = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * Gives the list a row for each key, from the template that it names. Rows that no longer belong,
 * but are kept for the visitor, get the class `gone`.
 * @param {HTMLElement} list
 * @param {string[]} keys
 * @returns {Map<string, HTMLElement>} The rows that it now shows.
 */
export function arrange(list, keys) {
  const children = /** @type {HTMLElement[]} */ ([...list.children]);
  const old = new Map(children.map((row) => [String(row.dataset.key), row]));
  const oldTops = new Map(children.map((row) => [row, row.offsetTop]));
  const order = keysToShow(list, old, keys).slice(0, Math.max(old.size, keys.length));
  const rows = new Map(order.map((key) => [key, old.get(key) ?? newRow(list, key)]));

  for (const [key, row] of old) if (!rows.has(key)) row.remove();
  [...rows].forEach(([key, row], index) => {
    place(list, row, index);
    row.classList.toggle("gone", !keys.includes(key));
  });
  if (!calm.matches) for (const row of rows.values()) slide(row, oldTops.get(row));
  list.classList.toggle("behind", order.some((key, index) => key !== keys[index]));
  return rows;
}

/**
 * @param {HTMLElement} list
 * @param {Map<string, HTMLElement>} old
 * @param {string[]} keys
 */
function keysToShow(list, old, keys) {
  if (isHeld(list)) return [...new Set([...old.keys(), ...keys])];
  const shown = [...keys];
  [...old].forEach(([key, row], index) => {
    if (isTabbedTo(row) && !keys.includes(key)) shown.splice(index, 0, key);
  });
  return shown;
}

/**
 * Moving a row drops its focus, so a row that has it stays, and the others move past it.
 * @param {HTMLElement} list
 * @param {HTMLElement} row
 * @param {number} index
 */
function place(list, row, index) {
  while (list.children[index] !== row) {
    if (row.contains(document.activeElement)) list.append(list.children[index]);
    else list.insertBefore(row, list.children[index] ?? null);
  }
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
