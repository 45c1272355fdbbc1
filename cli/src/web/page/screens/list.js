// A list, as it moves.

import { Follower } from "../api.js";
import { choiceForm, expressionField, markMistake } from "../choice-form.js";
import { chosen, chosenList, chosenOffset, chosenWindow, only, url } from "../choice.js";
import { h, patch } from "../dom.js";
import { rounded } from "../format.js";
import {
  card,
  chart,
  copyable,
  field,
  itemLink,
  move,
  movesSince,
  note,
  pager,
  problem,
  table,
  title,
} from "../parts.js";
import { plainSum, takesFormulas } from "../scores.js";

/** @param {BoardContext} context */
export function listScreen(context) {
  const { definition } = context;
  const [, window] = chosenWindow(definition);
  const canReorder = (window && takesFormulas(window)) || "by" in chosen();
  const form = choiceForm(context, canReorder && expressionField("Order by", "by", plainSum(definition)));
  const list = h("div", {}, note("No answer yet."));
  /** @type {((row: Row) => Child) | undefined} */
  let moveSinceOpened;
  const onAnswer = (/** @type {ListPage} */ page) => {
    moveSinceOpened ??= movesSince(page.rows, page.pageRows, chosenOffset());
    markMistake(form, chosen());
    patch(list, listTable(page, definition, moveSinceOpened));
  };
  const follower = new Follower("list", onAnswer, (refusal) => {
    patch(
      list,
      markMistake(form, chosen(), refusal) ? note("Correct the expression to see the list.") : problem(refusal.message),
    );
  });
  const follow = () => {
    moveSinceOpened = undefined;
    follower.follow({ ...chosenList(), ...only(chosen(), ["offset"]) });
  };
  form.addEventListener("chosen", follow);
  follow();
  return [title(context), form, h("section", { class: "card list" }, list), card("Any item", itemForm())];
}

/**
 * @param {ListPage} page
 * @param {Definition} definition
 * @param {(row: Row) => Child} moveSinceOpened
 */
function listTable({ rows, pageRows, sparklinesOf, command }, definition, moveSinceOpened) {
  const isTotal = chosenWindow(definition)[1]?.kind === "total";
  // A rating's value is 0 in every other kind of window.
  const signals = Object.keys(definition.signals).filter((it) => isTotal || definition.signals[it].kind !== "rating");

  const hasPrevious = rows.some((row) => "previous" in row);
  /** @type {[string, string?][]} */
  const values = signals.map((name) => [name, "number extra"]);
  /** @type {[string, string?][]} */
  const history = sparklinesOf ? [["History", "history"]] : [];
  /** @type {(row: Row) => [string, ...Child[]]} */
  const cells = (row) => [
    row.item,
    rounded(row.rank),
    hasPrevious ? move(row.previous, row.rank) : moveSinceOpened(row),
    [itemLink(row), row.tier !== null && h("span", { class: "badge" }, `tier ${row.tier}`)],
    ...history.map(() => chart(row.sparkline ?? "", "sparkline", "")),
    ...signals.map((name) => rounded(row.values[name] ?? 0)),
    h("strong", {}, rounded(row.score)),
  ];
  const moves = hasPrevious ? "Moves are from the period before." : "Moves are since you opened this list.";
  return [
    rows.length
      ? [
          table(
            [["#", "number"], ["Move", "move"], ["Item", "wide"], ...history, ...values, ["Score", "number"]],
            rows.map(cells),
          ),
          note(moves, sparklinesOf && ` The history is the item's score in the window ${sparklinesOf}.`),
        ]
      : note(
          chosenOffset() > 0
            ? "The list ends before this page."
            : "No item is on this list. Open an item below to see why it is not.",
        ),
    pager(pageRows, rows.length === pageRows),
    copyable(command),
  ];
}

function itemForm() {
  const id = h("input", { required: true, autocapitalize: "off", spellcheck: "false" });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.assign(url("/item", { ...chosenList(), item: id.value }));
  };
  return h("form", { class: "fields", onsubmit }, field("Item's id", id), h("button", {}, "Open"));
}
