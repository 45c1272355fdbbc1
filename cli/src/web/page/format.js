// Numbers and times, in the reader's own format.

const EXACT = new Intl.NumberFormat(undefined, { maximumFractionDigits: 6 });
const TWO_DECIMALS = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const THREE_DIGITS = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });

/** @param {number} value */
export const exact = (value) => EXACT.format(value);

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

/**
 * In the board's time zone, since that is where its days begin.
 * @param {number | null | undefined} ms
 * @param {Definition} definition
 */
export function time(ms, { timezone }) {
  if (ms === null || ms === undefined) return "";
  return new Date(ms).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone: timezone });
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
