/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export const find = (selector, within = document) =>
  /** @type {HTMLElement} */ (within.querySelector(selector));

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export const findInput = (selector, within = document) =>
  /** @type {HTMLInputElement} */ (find(selector, within));

/**
 * Sets text by selector, and never HTML. Unchanged text is left alone, so that it can be selected
 * and is not announced again.
 * @param {ParentNode} within
 * @param {Record<string, string>} texts
 */
export function write(within, texts) {
  for (const [selector, text] of Object.entries(texts)) {
    const element = find(selector, within);
    if (element.textContent !== text) element.textContent = text;
  }
}
