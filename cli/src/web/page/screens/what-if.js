// A window's list under other weights or a formula, beside the list as it is.

import { Actions } from "../actions.js";
import { Follower } from "../api.js";
import { choiceForm, expressionField, input, markMistake } from "../choice-form.js";
import { chosen, chosenList, chosenWindow, url } from "../choice.js";
import { h, patch } from "../dom.js";
import { exact, rounded } from "../format.js";
import { card, field, itemLink, movesSince, note, problem, table, title } from "../parts.js";
import { reviewAndApply } from "../review.js";
import { plainSum, takesFormulas, weightedSum, weightsAsExpression, weightsOf } from "../scores.js";

const SHOWN_ROWS = 20;
/** The present list is read this far, to say where each item of the new list comes from. */
const PRESENT_ROWS = 100;
/** The server scores a decay window in one way only, so the page scores this many of its items again. */
const DECAY_ROWS = 500;

/** @param {BoardContext} context */
export function whatIfScreen(context) {
  const { definition } = context;
  const [name, window] = chosenWindow(definition);
  if (!window) return [title(context), problem(`The board has no window ${name}.`)];
  const form = choiceForm(context, scoreFields(definition, window));
  const [present, proposed] = [h("div", {}, note("No answer yet.")), h("div")];
  /** @type {{present?: Row[], proposed?: Row[]}} */
  let rows = {};
  const show = () => {
    if (!rows.present) return;
    patch(present, listTable(rows.present));
    if (window.kind === "rising")
      patch(
        proposed,
        note(
          "The server does not give a rising window's baseline, so there is no preview. You can still apply new weights.",
        ),
      );
    if (window.kind === "decay")
      patch(proposed, decayPreview(rows.present, definition, draft(definition, window).weights));
    if (rows.proposed) patch(proposed, listTable(rows.proposed, movesSince(rows.present, PRESENT_ROWS)));
    if (rows.proposed || !takesFormulas(window)) markMistake(form, chosen());
  };
  const follower = (/** @type {"present" | "proposed"} */ side, /** @type {Element} */ element) => {
    const onAnswer = (/** @type {Row[]} */ answer) => {
      rows[side] = answer;
      show();
    };
    return new Follower("list-rows", onAnswer, ({ message, field, position }) => {
      delete rows[side];
      const isMarked = markMistake(form, chosen(), { message, position, field: field === "by" ? "formula" : field });
      patch(element, isMarked ? note("Correct the expression to see the list.") : problem(message));
    });
  };
  const followers = [follower("present", present), follower("proposed", proposed)];
  const follow = () => {
    const list = chosenList();
    delete list.by;
    rows = {};
    followers[0].follow({ ...list, count: String(window.kind === "decay" ? DECAY_ROWS : PRESENT_ROWS) });
    const { formula, weights } = draft(definition, window);
    const by = formula ?? weightsAsExpression(definition, window, weights);
    if (takesFormulas(window)) followers[1].follow({ ...list, by, count: String(SHOWN_ROWS) });
  };
  form.addEventListener("chosen", follow);
  follow();
  return [
    title(context),
    form,
    applying(context, name, window),
    h("div", { class: "cards" }, card("Now", present), card("What if", proposed)),
  ];
}

/**
 * An empty field keeps what the window has, and shows that as its placeholder.
 * @param {Definition} definition
 * @param {BoardWindow} window
 */
function scoreFields(definition, window) {
  const weights = Object.entries(weightsOf(definition, window)).map(([signal, weight]) =>
    field(
      `Weight of ${signal}`,
      input(`weight.${signal}`, { type: "number", step: "any", placeholder: String(weight) }),
    ),
  );
  const example = window.score ?? plainSum(definition);
  return [
    h("div", { class: "fields weights" }, weights),
    takesFormulas(window) && expressionField("Or a formula", "formula", example),
  ];
}

/**
 * What the user has typed. A formula comes before weights, and typed weights before the window's own formula.
 * @param {Definition} definition
 * @param {BoardWindow} window
 */
function draft(definition, window) {
  // A field is empty if the URL has no number for it, and the draft must be what the form shows.
  const weightOf = (/** @type {string} */ signal) => input(`weight.${signal}`, { type: "number" }).valueAsNumber;
  const typed = Object.keys(definition.signals).filter((signal) => Number.isFinite(weightOf(signal)));
  const weights = {
    ...weightsOf(definition, window),
    ...Object.fromEntries(typed.map((it) => [it, weightOf(it)])),
  };
  return { weights, typed, formula: chosen().formula ?? (typed.length ? undefined : window.score) };
}

/**
 * @param {Row[]} rows
 * @param {(row: Row) => Child} [moveOf]
 */
function listTable(rows, moveOf) {
  if (!rows.length) return note("No item is on this list.");
  /** @type {[string, string?][]} */
  const moves = moveOf ? [["Move", "move"]] : [];
  /** @type {(row: Row) => [string, ...Child[]]} */
  const cells = (row) => [
    row.item,
    exact(row.rank),
    ...moves.map(() => moveOf?.(row)),
    itemLink(row),
    rounded(row.score),
  ];
  return table(
    [["#", "number"], ...moves, ["Item", "wide"], ["Score", "number"]],
    rows.slice(0, SHOWN_ROWS).map(cells),
  );
}

/**
 * @param {Row[]} present
 * @param {Definition} definition
 * @param {Record<string, number>} weights
 */
function decayPreview(present, definition, weights) {
  const scored = present.map((row) => ({ ...row, score: weightedSum(definition, weights, row.values) }));
  const listed = scored.filter(({ score }) => score >= 0.001).sort((one, other) => other.score - one.score);
  return [
    listTable(
      listed.map((row, at) => ({ ...row, rank: at + 1 })),
      movesSince(present, DECAY_ROWS),
    ),
    note(
      `This is an estimate from the first ${exact(present.length)} items of the present list. Other items may rise into it too.`,
    ),
  ];
}

/**
 * @param {BoardContext} context
 * @param {string} name
 * @param {BoardWindow} window
 */
function applying(context, name, window) {
  const { definition } = context;
  const actions = new Actions();
  const apply = async () => {
    const { formula, weights, typed } = draft(definition, window);
    const changed = { ...window.weights, ...Object.fromEntries(typed.map((signal) => [signal, weights[signal]])) };
    const rules = formula
      ? { score: formula, weights: undefined, log: undefined }
      : { score: undefined, weights: changed };
    const windows = { ...definition.windows, [name]: { ...window, ...rules } };
    if (await reviewAndApply(context, JSON.stringify({ ...definition, windows })))
      location.assign(url("/list", { ...chosenList(), by: "" }));
  };
  const button = h("button", { type: "button", class: "main", onclick: () => actions.run(apply) }, "Review the change");
  return [
    h(
      "p",
      { class: "buttons" },
      button,
      h("span", { class: "note" }, `Nothing changes until you apply it, and then only the window ${name}.`),
    ),
    actions.element,
  ];
}
