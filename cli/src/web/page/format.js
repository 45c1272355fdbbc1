// Numbers and times, in the reader's own format.

const EXACT = new Intl.NumberFormat(undefined, { maximumFractionDigits: 6 });
const ALL_DIGITS = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 15 });
const TWO_DECIMALS = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const THREE_DIGITS = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });

/** @param {number} value */
export const exact = (value) => EXACT.format(value);

/**
 * A weight may have more decimals than the six of a value or a score.
 * @param {number} weight
 */
export const inFull = (weight) => ALL_DIGITS.format(weight);

/**
 * A small number is never rounded to 0.
 * @param {number} value
 */
export const rounded = (value) => (Math.abs(value) < 1 ? THREE_DIGITS : TWO_DECIMALS).format(value);

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${THREE_DIGITS.format(count / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Until then, a board on the event clock stands at the start of 1970. */
export const NO_TIME_YET = "The board's time begins with its first event.";

/**
 * In the board's time zone, since that is where its days begin.
 * @param {number | null | undefined} ms
 * @param {Definition} definition
 */
export function time(ms, { timezone }) {
  if (ms === null || ms === undefined) return "";
  const inZone = (/** @type {string} */ timeZone) =>
    new Date(ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });
  try {
    return inZone(timezone);
  } catch {
    // The server knows zones and offsets that a browser may not.
    return `${inZone("UTC")} UTC`;
  }
}

/** @param {BoardWindow} window */
export function windowInWords({ kind, period, length, baseline, half_life }) {
  return {
    calendar: `by ${period}`,
    sliding: `last ${length}`,
    decay: `half-life ${half_life}`,
    rising: `last ${length} against ${baseline}`,
    total: "all time",
  }[kind];
}
