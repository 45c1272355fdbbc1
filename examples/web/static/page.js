// Joins the parts: clicks go to the server, and the page is drawn from what it sends back.

import { holdWhilePointedAt } from "./aim.js";
import { Connection } from "./connection.js";
import { find, findInput } from "./dom.js";
import { drawUnknown } from "./empty.js";
import { chosenFilters, drawCategories, watchFilters } from "./filters.js";
import { drawLists } from "./lists.js";
import { drawReceipt, drawStatus } from "./notices.js";
import { drawWeights, watchWeights } from "./weights.js";
import { askWhy, drawWhy, openQuestion } from "./why.js";

/** @import { Click, WindowName } from "./shop.js" */

/** @type {Connection} */
const server = new Connection({
  choices: () => ({ ...chosenFilters(), why: openQuestion() }),
  answered: (click, answer) => drawReceipt(server.shop, click, answer),
  changed: draw,
});

function draw() {
  const { shop, pending, trouble } = server;
  drawStatus(trouble);
  if (!shop) return drawUnknown(trouble ?? "");
  drawCategories(shop);
  drawWeights(shop, pending);
  drawLists(shop, pending);
  drawWhy(shop, trouble);
}

/** @param {HTMLButtonElement} button */
function press(button) {
  const item = button.closest("li")?.dataset.key ?? "";
  if (button.name === "why") {
    const window = /** @type {WindowName} */ (button.closest(".ranking")?.id ?? "today");
    askWhy({ item, window });
    server.sendChoices();
    draw();
  } else {
    const action = button.ariaPressed === "true" ? "unlike" : button.name;
    server.sendClick(/** @type {Click} */ ({ action, item }));
  }
}

find("main").onclick = ({ target }) => {
  const button = /** @type {Element} */ (target).closest("button");
  if (button) press(button);
};
find("#why").onclose = () => server.sendChoices();
find("#hold").onchange = draw;
for (const list of find("main").querySelectorAll("ol")) holdWhilePointedAt(list, draw);
watchWeights((click) => server.sendClick(click));
watchFilters(() => {
  findInput("#hold").checked = false;
  server.sendChoices();
});
