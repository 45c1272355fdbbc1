// One board's health and definition.

import { Actions } from "../actions.js";
import { h } from "../dom.js";
import { NO_TIME_YET, bytes, exact, rounded, time } from "../format.js";
import { bars, card, figures, live, note, problem, title } from "../parts.js";
import { OUTCOMES, ratesOf } from "../rates.js";
import { reviewAndApply } from "../review.js";

/** @param {BoardContext} context */
export const boardScreen = (context) => [title(context), live("board", context.place, health), editor(context)];

/** @param {Board} board */
function health(board) {
  const { info } = board;
  const rates = ratesOf(board);
  const parts = Object.entries(info.memory_by).sort(([, one], [, other]) => other - one);
  return h(
    "div",
    { class: "cards" },
    h(
      "div",
      {},
      card("Events a second", figures(OUTCOMES.map((outcome, at) => [outcome, rates ? rounded(rates[at]) : "…"]))),
      card(
        "Contents",
        figures([
          ["items", exact(info.items)],
          ["actors", exact(info.actors)],
          ["blocked actors", exact(info.blocked_actors)],
          info.definition.drain && ["rows to drain", exact(info.pending)],
        ]),
        note(
          info.now > 0
            ? `The board's time is ${time(info.now, info.definition)} (${info.definition.timezone}).`
            : NO_TIME_YET,
        ),
      ),
      card("Check-up", board.problems.length ? board.problems.map(problem) : note("No problems.")),
    ),
    card(`Memory: ${bytes(info.memory)}`, bars(parts, bytes)),
  );
}

/** @param {BoardContext} context */
function editor(context) {
  const spelled = JSON.stringify(context.definition, null, 2);
  const text = h("textarea", { rows: 18, spellcheck: "false", "aria-label": "Definition" }, spelled);
  const actions = new Actions();
  const onclick = () => actions.run(async () => (await reviewAndApply(context, text.value)) && location.reload());
  return card(
    "Definition",
    text,
    h("p", {}, h("button", { type: "button", onclick }, "Review the change")),
    actions.element,
  );
}
