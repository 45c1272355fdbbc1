// The pieces that several screens are made of.

import { Follower } from "./api.js";
import { chosen, chosenList, chosenOffset, url } from "./choice.js";
import { h, patch } from "./dom.js";
import { exact } from "./format.js";

/** @param {Child[]} text */
export const note = (...text) => h("p", { class: "note" }, text);

/** @param {string} text */
export const problem = (text) => h("p", { class: "problem" }, text);

/**
 * @param {Child} title
 * @param {Child[]} content
 */
export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

/**
 * Strangers' text, whose direction must not change that of the text around it.
 * @param {string} text
 */
export const foreign = (text) => h("bdi", {}, text);

/** @param {BoardContext} context */
export function title({ board, definition: { shard } }) {
  return [
    h("h1", {}, foreign(board.key), board.db > 0 && h("span", { class: "badge" }, `database ${board.db}`)),
    shard &&
      note(
        `This is shard ${shard.index} of ${shard.of}. Lists, ranks and actors are those of its own items. A block, a retraction or a new definition goes to every shard.`,
      ),
  ];
}

/**
 * An element that keeps showing a view.
 * @template Answer
 * @param {string} view
 * @param {Params} params
 * @param {(answer: Answer) => Child} render
 */
export function live(view, params, render) {
  const element = h("div", {}, note("No answer yet."));
  const onRefusal = (/** @type {Error} */ refusal) => patch(element, problem(refusal.message));
  new Follower(view, (/** @type {Answer} */ answer) => patch(element, render(answer)), onRefusal).follow(params);
  return element;
}

/**
 * Each column is its heading and its classes: `number`, `wide`, or `extra` for one that a phone leaves out.
 * @param {[string, string?][]} columns
 * @param {[key: string, ...cells: Child[]][]} rows
 */
export function table(columns, rows) {
  const headings = columns.map(([heading, kind]) => h("th", { class: kind, scope: "col" }, heading));
  const body = rows.map(([key, ...cells]) =>
    h("tr", { "data-key": key }, ...cells.map((cell, at) => h("td", { class: columns[at][1] }, cell))),
  );
  return h("div", { class: "table" }, h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body)));
}

/** @param {([string, string] | false)[]} pairs */
export function figures(pairs) {
  const entries = pairs.map((pair) => pair && h("div", {}, h("dt", {}, pair[0]), h("dd", {}, pair[1])));
  return h("dl", { class: "figures" }, entries);
}

/**
 * @param {[label: string, amount: number][]} rows
 * @param {(amount: number) => string} format
 */
export function bars(rows, format) {
  const max = Math.max(...rows.map(([, amount]) => amount), Number.MIN_VALUE);
  const row = (/** @type {[string, number]} */ [label, value]) =>
    h(
      "li",
      { "data-key": label },
      foreign(label),
      h("meter", { max, value, "aria-hidden": "true" }),
      h("span", {}, format(value)),
    );
  return h("ul", { class: "bars" }, rows.map(row));
}

/**
 * @param {string} svg
 * @param {string} kind
 * @param {string} alt
 */
export const chart = (svg, kind, alt) =>
  h("img", { class: kind, alt, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });

/** @param {Pick<Row, "item" | "name" | "visible">} row */
export function itemLink({ item, name, visible }) {
  return [
    h("a", { href: url("/item", { ...chosenList(), item }) }, foreign(name || item)),
    name && h("small", {}, foreign(item)),
    !visible && h("span", { class: "badge" }, "not visible"),
  ];
}

/**
 * @param {number | null | undefined} before the earlier rank, if it had one
 * @param {number} rank
 */
export function move(before, rank) {
  if (!before) return h("span", { class: "up" }, "new");
  if (before === rank) return h("span", { class: "note" }, "=");
  const [kind, arrow] = before > rank ? ["up", "▲"] : ["down", "▼"];
  const places = exact(Math.abs(before - rank));
  return h("span", { class: kind, role: "img", "aria-label": `${kind} ${places}` }, `${arrow} ${places}`);
}

/**
 * Shows how each row has moved since `earlier`, which may be only a part of its list.
 * @param {Row[]} earlier
 * @param {number} count how many rows were asked for
 * @param {number} offset
 * @returns {(row: Row) => Child}
 */
export function movesSince(earlier, count, offset = 0) {
  const ranks = new Map(earlier.map(({ item, rank }) => [item, rank]));
  return ({ item, rank }) => {
    if (ranks.has(item) || (offset === 0 && earlier.length < count)) return move(ranks.get(item), rank);
    const [kind, label, sign] = offset === 0 ? ["up", "up", "▲"] : ["note", "unknown", "?"];
    return h("span", { class: kind, role: "img", "aria-label": label }, sign);
  };
}

/**
 * Links to the pages before and after this one.
 * @param {number} pageRows
 * @param {boolean} hasMore
 */
export function pager(pageRows, hasMore) {
  const offset = chosenOffset();
  const link = (/** @type {string} */ text, /** @type {number} */ to) =>
    h("a", { "data-key": text, href: url(location.pathname, { ...chosen(), offset: to > 0 ? String(to) : "" }) }, text);
  return h(
    "p",
    { class: "pager" },
    offset > 0 && link("Previous", offset - pageRows),
    hasMore && link("Next", offset + pageRows),
  );
}

/** @param {string} text */
export function copyable(text) {
  const copy = async (/** @type {Event} */ event) => {
    const button = /** @type {HTMLElement} */ (event.currentTarget);
    getSelection()?.selectAllChildren(/** @type {Node} */ (button.previousSibling));
    // A page from another machine has no clipboard without HTTPS. The text is then left selected, to copy by hand.
    await navigator.clipboard?.writeText(text);
  };
  return h(
    "div",
    { class: "copyable" },
    h("pre", { tabindex: 0 }, text),
    h("button", { type: "button", onclick: copy }, "Copy"),
  );
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [below]
 */
export const field = (label, control, below) =>
  h("div", { class: "field" }, h("label", {}, h("span", {}, label), control), below);
