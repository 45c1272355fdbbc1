// Draws the lists and the shelves.

import { find, write } from "./dom.js";
import { whyEmpty } from "./empty.js";
import { inCountry } from "./filters.js";
import { countText, productOf, scoreText } from "./products.js";
import { arrange } from "./rows.js";

/** @import { Click, Details, Part, Shop, WindowName } from "./shop.js" */

/**
 * @param {Shop} shop
 * @param {Click[]} pending
 */
export function drawLists(shop, pending) {
  drawRanking(shop, "trending");
  drawRanking(shop, "rising");
  drawRanking(shop, "today");
  drawBrands(shop);
  drawShelf(shop, "#likes", shop.likes, "Press a heart, and the product appears here.");
  const soldOut = shop.products.reply.filter((row) => !row.visible).map((row) => row.item);
  drawShelf(shop, "#sold-out", { ...shop.products, reply: soldOut }, "Everything is in stock.");
  drawBot(shop);
  for (const button of document.querySelectorAll("button")) drawButton(button, shop, pending);
}

/**
 * @param {Shop} shop
 * @param {WindowName} window
 */
function drawRanking(shop, window) {
  const card = find(`#${window}`);
  const listed = new Map(shop[window].reply.map((details) => [details.item, details]));
  write(card, { ".country": inCountry(shop), code: shop[window].command, ".empty": whyEmpty(shop, window) });

  for (const [item, row] of arrange(find("ol", card), [...listed.keys()])) {
    const { name, icon, offer, soldOut } = productOf(shop, item);
    const details = listed.get(item);
    write(row, {
      ".rank": String(details?.rank ?? "–"),
      ".icon": icon,
      ".name": name,
      ".offer": details ? offer : soldOut ? "Sold out" : "Off this list",
      ".score": details ? scoreText(details.score) : "–",
      ".views": details ? countText(details.values.view) : "–",
      ".likes": details ? countText(details.values.like) : "–",
    });
    if (window === "today") drawMove(find(".move", row), details);
  }
}

/**
 * @param {HTMLElement} move
 * @param {Details | undefined} details
 */
function drawMove(move, details) {
  const places = details?.rank && details.previous ? details.previous - details.rank : 0;
  move.hidden = !details;
  move.dataset.direction = places > 0 ? "up" : places < 0 ? "down" : "";
  move.title = details?.previous ? `Number ${details.previous} yesterday` : "Unlisted yesterday";
  if (places) move.textContent = places > 0 ? `▲${places}` : `▼${-places}`;
  else move.textContent = details?.previous ? "=" : "new";
}

/** @param {Shop} shop */
function drawBrands(shop) {
  const card = find("#brands");
  const brands = shop.brands.reply;
  write(card, {
    "header p": inCountry(shop) || "Trending scores, added up",
    code: shop.brands.command,
    ".empty": shop.trending.reply.length ? "No brand is trending." : whyEmpty(shop, "trending"),
  });

  for (const [name, row] of arrange(find("ol", card), brands.map(({ group }) => group))) {
    const brand = brands.find(({ group }) => group === name);
    write(row, {
      ".name": name,
      ".best": brand?.top.map((item) => productOf(shop, item).icon).join(" ") ?? "",
      ".score": brand ? scoreText(brand.score) : "–",
    });
    find(".bar", row).style.width = `${brand ? (100 * brand.score) / brands[0].score : 0}%`;
  }
}

/**
 * @param {Shop} shop
 * @param {string} selector
 * @param {Part<string[]>} part
 * @param {string} whenEmpty
 */
function drawShelf(shop, selector, { command, reply: items }, whenEmpty) {
  const card = find(selector);
  write(card, { code: command, ".empty": whenEmpty });
  for (const [item, row] of arrange(find("ol", card), items)) {
    const { name, icon } = productOf(shop, item);
    write(row, { ".icon": icon, ".name": name });
  }
}

/** @param {Shop} shop */
function drawBot(shop) {
  const card = find("#bot");
  const names = shop.bot.reply.map((item) => productOf(shop, item).name).join(", ");
  card.classList.toggle("loose", names !== "");
  write(card, {
    code: shop.bot.command,
    ".state": names ? `It has faked views of ${names}.` : "The lists hold no fake views.",
  });
}

/**
 * Names a row's button after its product. A like shows as soon as it is clicked.
 * @param {HTMLButtonElement} button
 * @param {Shop} shop
 * @param {Click[]} pending
 */
function drawButton(button, shop, pending) {
  const item = button.closest("li")?.dataset.key;
  if (item === undefined) return;
  const { name, viewed, liked } = productOf(shop, item);
  button.ariaLabel = button.title = String(button.dataset.label).split("%").join(name);
  // The label takes the place of the count, for a screen reader.
  button.ariaDescription = button.querySelector(".score, .views, .likes")?.textContent ?? "";
  if (button.name === "view") button.classList.toggle("seen", viewed);
  if (button.name === "like") {
    const last = pending.filter((click) => isAboutLiking(click, item)).at(-1);
    button.ariaPressed = String(last ? last.action === "like" : liked);
  }
}

/**
 * @param {Click} click
 * @param {string} item
 */
const isAboutLiking = (click, item) =>
  (click.action === "like" || click.action === "unlike") && click.item === item;
