// How an item's values make its score.

import { chosen } from "./choice.js";
import { h } from "./dom.js";
import { exact, inFull, rounded } from "./format.js";
import { note, table } from "./parts.js";
import { expectedFrom, weightedSum, weightsOf } from "./scores.js";

/**
 * @param {Explanation} item
 * @param {Definition} definition
 * @param {BoardWindow} window
 */
export function why(item, definition, window) {
  return [h("p", {}, item.advice), sum(item, definition, window)];
}

/**
 * @param {Explanation} item
 * @param {Definition} definition
 * @param {BoardWindow} window
 */
function sum({ values, terms, score }, definition, window) {
  const formula = chosen().by ?? window.score;
  const weights = weightsOf(definition, window);
  const names = Object.keys(values);
  /** @type {[string, string?][]} */
  const columns = [
    ["Signal", "wide"],
    ["Value", "number"],
    ["Weight", "number"],
    ["Adds", "number"],
  ];
  if (formula) {
    const rows = names.map((name) => /** @type {[string, string, string]} */ ([name, name, exact(values[name])]));
    return [
      table(columns.slice(0, 2), rows),
      note("The score is ", h("code", {}, formula), `, which gives ${exact(score)}.`),
    ];
  }
  const isRising = window.kind === "rising";
  const rows = names.map((name) => {
    const isFloored = values[name] < 0 && definition.signals[name].floor;
    const label = window.log?.includes(name) ? `${name}, as ln(1 + value)` : isFloored ? `${name}, as 0` : name;
    const adds = isRising ? weights[name] * (isFloored ? 0 : values[name]) : terms[name];
    return /** @type {[string, ...string[]]} */ ([
      name,
      label,
      exact(values[name]),
      inFull(weights[name]),
      exact(adds),
    ]);
  });
  if (!isRising) return [table(columns, rows), note(`These add up to the score, ${exact(score)}.`)];
  const recent = weightedSum(definition, weights, values);
  // Below −1, two expected values can give the same score.
  const expected = recent >= -1 && `Its earlier pace predicts about ${rounded(expectedFrom(score, recent))}. `;
  return [
    table(columns, rows),
    note(
      `These add up to ${exact(recent)} in the last ${window.length}. `,
      expected,
      `The score is (sum − predicted) ÷ √(predicted + 1), which is ${exact(score)}.`,
    ),
  ];
}
