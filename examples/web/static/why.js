// The dialog that says why a product stands where it does.

import { find, write } from "./dom.js";
import { productOf } from "./products.js";
import { sumsOf } from "./sums.js";

/** @import { Choices, Shop } from "./shop.js" */

/** @type {Record<string, string>} */
const REASONS = {
  absent: "it has no views or likes there",
  hidden: "it is hidden",
  unavailable: "it is sold out",
  early: "it is not on sale yet",
  ended: "its sale has ended",
  require: "it has too few visitors",
  score: "its score is not above 0",
  filter: "your filters leave it out",
  cap: "its seller's places are taken",
};

const dialog = /** @type {HTMLDialogElement} */ (find("#why"));

/** @type {Choices["why"]} */
let question = null;

export const openQuestion = () => (dialog.open ? question : null);

/** @param {NonNullable<Choices["why"]>} asked */
export function askWhy(asked) {
  question = asked;
  dialog.dataset.window = asked.window;
  dialog.showModal();
}

/** @param {string} reason */
function drawNoAnswer(reason) {
  dialog.ariaBusy = "true";
  write(dialog, { h2: reason });
}

/**
 * @param {Shop} shop
 * @param {string | undefined} trouble
 */
export function drawWhy(shop, trouble) {
  const { why, history, weights, choices } = shop;
  const asked = openQuestion();
  if (!asked) return;
  if (trouble) return drawNoAnswer(trouble);
  const isAnswered = choices.why?.item === asked.item && choices.why.window === asked.window;
  if (!isAnswered || !why || !history) return drawNoAnswer("Asking Redis…");

  const { details, reasons } = why.reply;
  const { name, icon, brand, offer } = productOf(shop, asked.item);
  const list = find(`#${asked.window} h2`).textContent;
  const causes = reasons.map((reason) => REASONS[reason] ?? reason).join(", and ");

  dialog.ariaBusy = "false";
  write(dialog, {
    ".icon": icon,
    h2: details.rank
      ? `${name} is number ${details.rank} under ${list}`
      : `${name} is not under ${list}: ${causes}`,
    ".offer": [brand, offer].filter(Boolean).join(", "),
    ...sumsOf(asked.window, details, weights),
    code: `${why.command}\n${history.command}`,
  });
  // The last step is still filling, and would draw as a fall.
  drawSparkline(history.reply.slice(0, -1).map(([, score]) => score));
}

/** @param {number[]} scores */
function drawSparkline(scores) {
  const peak = Math.max(...scores, 1);
  const step = 100 / (scores.length - 1);
  const points = scores.map((score, i) => `${i * step},${29 - (27 * score) / peak}`).join(" ");
  find("polyline", dialog).setAttribute("points", points);
  find("polygon", dialog).setAttribute("points", `0,30 ${points} 100,30`);
}
