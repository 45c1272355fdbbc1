// The sliders that say what a view and a like are worth.

import { find, findInput, write } from "./dom.js";

/** @import { Click, Shop, Signal } from "./shop.js" */

/** @type {Signal[]} */
const SIGNALS = ["view", "like"];

/** @param {(click: Click) => void} send */
export function watchWeights(send) {
  for (const signal of SIGNALS) {
    const slider = findInput(`#${signal}-weight input`);
    slider.oninput = () => send({ action: "weigh", signal, weight: slider.valueAsNumber });
  }
}

/**
 * Shows the server's weights, unless a change of one is still on its way.
 * @param {Shop} shop
 * @param {Click[]} pending
 */
export function drawWeights(shop, pending) {
  const weights = { ...shop.weights };
  for (const click of pending) if (click.action === "weigh") weights[click.signal] = click.weight;
  for (const signal of SIGNALS) {
    const label = find(`#${signal}-weight`);
    Object.assign(findInput("input", label), { valueAsNumber: weights[signal], disabled: false });
    write(label, { b: String(weights[signal]) });
  }
}
