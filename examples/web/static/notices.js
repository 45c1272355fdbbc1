// The bar that is always in sight: whether the page is live, and what came of the last click.

import { find, write } from "./dom.js";
import { productOf } from "./products.js";

/** @import { Answer, Click, Shop } from "./shop.js" */

const receipt = find("#receipt");
let isAboutOutage = false;

/**
 * A receipt that blames an outage follows the status, so that the two never disagree.
 * @param {string | undefined} trouble
 */
export function drawStatus(trouble) {
  document.body.classList.toggle("live", !trouble);
  write(document, { "#status": trouble ?? "Live" });
  if (!isAboutOutage) return;
  receipt.classList.toggle("failed", Boolean(trouble));
  write(receipt, { p: trouble ? undone(trouble) : "Your last click came during an outage. Try it again." });
}

/**
 * @param {Shop | undefined} shop
 * @param {Click} click
 * @param {Answer} answer
 */
export function drawReceipt(shop, click, { commands, changed, error, outage }) {
  isAboutOutage = outage;
  receipt.classList.toggle("failed", error !== null);
  write(receipt, {
    p: error === null ? inWords(shop, click, changed) : undone(error),
    code: commands.join("\n"),
  });
}

const undone = (/** @type {string} */ reason) => `Your click was undone. ${reason}`;

/**
 * @param {Shop | undefined} shop
 * @param {Click} click
 * @param {boolean} changed
 */
function inWords(shop, click, changed) {
  const name = "item" in click ? productOf(shop, click.item).name : "";
  switch (click.action) {
    case "view":
      return changed ? `You viewed ${name}.` : `You viewed ${name} already. It counts once a day.`;
    case "like":
      return `You like ${name}.`;
    case "unlike":
      return `You no longer like ${name}.`;
    case "sell-out":
      return `${name} is sold out. It leaves the lists, and keeps its counts.`;
    case "restock":
      return `${name} is back in stock.`;
    case "weigh":
      return `A ${click.signal} is now worth ${click.weight}, past ones too.`;
    case "unleash":
      return changed ? "The bot struck. Watch the lists." : "The bot has nothing more to do.";
    case "retract":
      return changed ? "The bot's views are gone from every list." : "There is nothing to retract.";
  }
}
