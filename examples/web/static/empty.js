// Says why a list is empty.

import { inCountry } from "./filters.js";

/** @import { Shop, WindowName } from "./shop.js" */

/**
 * @param {Shop} shop
 * @param {WindowName} window
 */
export function whyEmpty(shop, window) {
  const { weights, products } = shop;
  if (products.reply.length === 0) return "The shop has no products.";
  if (products.reply.every((product) => !product.visible)) return "Everything is sold out.";
  if (weights.view === 0 && weights.like === 0) {
    return "Both weights are 0, so nothing scores. Raise one to fill this list.";
  }
  const { withSoldOut, unfiltered } = shop.lengths[window];
  if (withSoldOut > 0) return "Everything that would be here is sold out.";
  if (unfiltered > 0) return "Nothing here matches your filters.";
  return whyQuiet(shop, window);
}

/**
 * @param {Shop} shop
 * @param {WindowName} window
 */
function whyQuiet(shop, window) {
  const where = inCountry(shop);
  // Events that are worth nothing may well have come, so these words must not deny them.
  const only = shop.weights.view === 0 ? "likes" : shop.weights.like === 0 ? "views" : "";
  const events = only || "views or likes";
  const reason = {
    trending: `No ${events}${where} lately.`,
    rising: `Nothing is busier than usual${where}.`,
    today: `No ${events}${where} yet today.`,
  }[window];
  return only ? `Only ${only} count now. ${reason}` : reason;
}

/**
 * Until the shop has been read once, nothing is known of any card.
 * @param {string} trouble
 */
export function drawUnknown(trouble) {
  for (const note of document.querySelectorAll(".empty, #bot .state")) note.textContent = trouble;
}
