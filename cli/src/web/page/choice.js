// What the user has chosen. It lives in the URL, so that it can be shared, reloaded and gone back to.

const PLACE = ["board", "db"];
const LIST = "window ago span segment value by tag filter cap per viewer all invisible name".split(" ");

/** @returns {Params} */
export const chosen = () => filled(Object.fromEntries(new URLSearchParams(location.search)));

/**
 * @param {Params} params
 * @param {string[]} names
 */
export const only = (params, names) => Object.fromEntries(Object.entries(params).filter(([it]) => names.includes(it)));

export const chosenPlace = () => only(chosen(), PLACE);

export const chosenOffset = () => Number(chosen().offset ?? 0);

/** The board and its list, which last from one screen to the next. */
export const chosenList = () => only(chosen(), [...PLACE, ...LIST]);

/**
 * An empty or missing value is left out.
 * @param {Record<string, string | undefined>} params
 */
export const filled = (params) =>
  /** @type {Params} */ (Object.fromEntries(Object.entries(params).filter(([, it]) => it)));

/**
 * @param {string} screen
 * @param {Record<string, string | undefined>} params
 */
export const url = (screen, params) => `${screen}?${new URLSearchParams(filled(params))}`.replace(/\?$/, "");

/** @param {Params} params */
export function choose(params) {
  const next = url(location.pathname, params);
  if (next !== location.pathname + location.search) history.pushState(null, "", next);
  dispatchEvent(new Event("choice"));
}

/**
 * The name of the chosen window, and its rules. The rules are missing if the board has no such window.
 * @param {Definition} definition
 * @returns {[string, BoardWindow | undefined]}
 */
export function chosenWindow({ windows, default_window }) {
  const name = chosen().window ?? default_window;
  return [name, Object.hasOwn(windows, name) ? windows[name] : undefined];
}
