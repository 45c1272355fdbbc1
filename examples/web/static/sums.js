// The arithmetic behind a score. Each line is worked out from the numbers as they are printed, so
// that a reader who checks it gets the same result.

/** @import { Details, Signal, WindowName } from "./shop.js" */

const rounded = (/** @type {number} */ number) => Number(number.toFixed(2));

/**
 * @param {string} sum
 * @param {number} result
 */
function equation(sum, result) {
  // Doubles make 3 × 0.3 a hair less than 0.9.
  const isExact = Math.abs(result - rounded(result)) < 1e-7;
  return { text: `${sum} ${isExact ? "=" : "≈"} ${rounded(result)}`, result: rounded(result) };
}

/**
 * Unlikes can take a count below 0, which scores as 0.
 * @param {number} count
 * @param {number} weight
 */
function weighed(count, weight) {
  const printed = rounded(Math.max(count, 0));
  return equation(`${printed} × ${weight}`, printed * weight);
}

/**
 * Redis gives a rising score but not the value that it expected, so this solves
 * score = (recent − expected) ÷ √(expected + 1) for it.
 * @param {number} recent
 * @param {number} score
 */
function expectedOf(recent, score) {
  const root = (Math.sqrt(score ** 2 + 4 * (recent + 1)) - score) / 2;
  return Math.max(root ** 2 - 1, 0);
}

/**
 * @param {WindowName} window
 * @param {Details} details
 * @param {Record<Signal, number>} weights
 * @returns {Record<string, string>} The dialog's lines, by selector.
 */
export function sumsOf(window, { values, score }, weights) {
  const views = weighed(values.view, weights.view);
  const likes = weighed(values.like, weights.like);
  const worth = equation(`${views.result} + ${likes.result}`, views.result + likes.result);
  const lines = { ".views": views.text, ".likes": likes.text };
  if (window !== "rising") return { ...lines, ".score": worth.text };

  const recent = worth.result;
  const expected = rounded(expectedOf(recent, score));
  const rise = (recent - expected) / Math.sqrt(expected + 1);
  return {
    ...lines,
    ".recent": worth.text,
    ".expected": String(expected),
    ".score": equation(`(${recent} − ${expected}) ÷ √(${expected} + 1)`, rise).text,
  };
}
