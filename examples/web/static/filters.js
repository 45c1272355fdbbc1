// The country, the category, the price and the cap for each seller. They live in the URL.

import { find, findInput, write } from "./dom.js";
import { arrange } from "./rows.js";

/** @import { Shop } from "./shop.js" */

const form = /** @type {HTMLFormElement} */ (find("#filters"));
const menus = [...form.querySelectorAll("select")];
const fromUrl = (/** @type {string} */ name) => new URLSearchParams(location.search).get(name) ?? "";

export const chosenFilters = () => ({
  country: findInput("[name=country]").value || null,
  category: fromUrl("category") || null,
  price: Number(findInput("[name=price]").value) || null,
  cap: Number(findInput("[name=cap]").value) || null,
});

/**
 * Such as " in Korea", for the country that the lists were read in. It is empty for the whole shop.
 * @param {Shop} shop
 */
export function inCountry({ choices }) {
  const options = [...find("[name=country]").querySelectorAll("option")];
  return choices.country ? ` in ${options.find(({ value }) => value === choices.country)?.text}` : "";
}

/** @param {() => void} changed */
export function watchFilters(changed) {
  for (const menu of menus) {
    menu.value = fromUrl(menu.name);
    if (menu.selectedIndex < 0) menu.value = "";
  }
  drawCategories(undefined);
  form.onchange = () => {
    const chosen = [...new FormData(form)].filter(([, value]) => value !== "");
    const url = new URL(location.href);
    url.search = String(new URLSearchParams(/** @type {string[][]} */ (chosen)));
    history.replaceState(null, "", url);
    changed();
  };
}

/** @param {Shop | undefined} shop */
export function drawCategories(shop) {
  const chosen = fromUrl("category");
  const tags = shop?.products.reply.flatMap((product) => product.tags) ?? [];
  for (const [tag, row] of arrange(find("#categories"), [...new Set(["", chosen, ...tags])].sort())) {
    write(row, { span: tag || "All" });
    Object.assign(findInput("input", row), { value: tag, checked: tag === chosen });
  }
}
