// A window's weighted sum, as the module defines it.

const RESERVED = "and or not in true false null item tags visible now score tier values standing means mine".split(" ");

/**
 * @param {Definition} definition
 * @param {BoardWindow} window
 */
export const weightsOf = ({ signals }, window) => ({
  ...Object.fromEntries(Object.entries(signals).map(([name, { weight }]) => [name, weight])),
  ...window.weights,
});

/**
 * @param {Definition} definition
 * @param {Record<string, number>} weights
 * @param {Record<string, number>} values
 */
export function weightedSum({ signals }, weights, values) {
  const term = (/** @type {string} */ name) => (signals[name].floor ? Math.max(values[name], 0) : values[name]);
  return Object.keys(signals).reduce((sum, name) => sum + weights[name] * term(name), 0);
}

/**
 * The expression that scores as the window would with these weights.
 * @param {Definition} definition
 * @param {BoardWindow} window
 * @param {Record<string, number>} weights
 */
export function weightsAsExpression({ signals }, window, weights) {
  const terms = Object.keys(signals).map((name) => {
    const value = `values["${name}"]`;
    if (window.log?.includes(name)) return `${weights[name]} * ln(1 + max(${value}, 0))`;
    return `${weights[name]} * ${signals[name].floor ? `max(${value}, 0)` : value}`;
  });
  return terms.join(" + ");
}

/**
 * A signal's name alone stands for its value only if it is a word with no other meaning.
 * @param {string} signal
 */
export const inExpression = (signal) =>
  /^[a-z_]\w*$/i.test(signal) && !RESERVED.includes(signal) ? signal : `values["${signal}"]`;

/** @param {Definition} definition */
export const plainSum = ({ signals }) => Object.keys(signals).map(inExpression).join(" + ");

/**
 * A rising window's score is (recent − expected) ÷ √(expected + 1). This solves that for `expected`.
 * @param {number} score
 * @param {number} recent
 */
export const expectedFrom = (score, recent) =>
  Math.max(((Math.sqrt(score ** 2 + 4 * (recent + 1)) - score) / 2) ** 2 - 1, 0);

/** @param {BoardWindow} window */
export const takesFormulas = ({ kind }) => kind !== "decay" && kind !== "rising";
