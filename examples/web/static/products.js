// How products and their numbers are put into words.

/** @import { Shop } from "./shop.js" */

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {number} score */
export const scoreText = (score) => (score < 1000 ? score.toFixed(1) : countText(score));

/**
 * Unlikes can take a count below 0, which scores as 0.
 * @param {number} count
 */
export const countText = (count) =>
  count < 10_000 ? Math.max(count, 0).toFixed() : compact.format(count);

/**
 * @param {Shop | undefined} shop
 * @param {string} item
 */
export function productOf(shop, item) {
  const { data, mine, visible } = shop?.products.reply.find((row) => row.item === item) ?? {};
  return {
    name: data?.name ?? item,
    icon: data?.icon ?? "📦",
    brand: data?.brand,
    offer: [data?.price && `$${data.price}`, data?.seller].filter(Boolean).join(" at "),
    soldOut: visible === false,
    viewed: mine?.view === 1,
    liked: mine?.like === 1,
  };
}
