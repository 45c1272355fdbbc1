// One item: where it stands and why, its history, its audience and who lifts it.

import { Actions, readOnlyNote } from "../actions.js";
import { chosen, chosenList, chosenWindow, only } from "../choice.js";
import { Follower } from "../api.js";
import { h, patch } from "../dom.js";
import { NO_TIME_YET, counted, exact, rounded, time, windowInWords } from "../format.js";
import { bars, card, chart, figures, foreign, live, note, problem, table, title } from "../parts.js";
import { why } from "../why.js";
import { actorCards } from "./actors.js";

/** @param {BoardContext} context */
export function itemScreen(context) {
  const { definition, place, canWrite } = context;
  const { item = "" } = chosen();
  const [windowName, window] = chosenWindow(definition);
  if (!window) return [title(context), problem(`The board has no window ${windowName}.`)];
  const [summary, reasons, extras] = [h("div", {}, note("No answer yet.")), h("div"), h("div")];
  const actions = new Actions();
  const moderate = (/** @type {number} */ isHidden) => {
    const onclick = () =>
      isHidden
        ? actions.change("show", { ...place, item }, ["It is no longer hidden.", "It was not hidden."])
        : actions.change("hide", { ...place, item }, [
            "It is hidden from all lists. Its events still count.",
            "It was hidden already.",
          ]);
    return canWrite ? h("button", { type: "button", onclick }, isHidden ? "Show" : "Hide") : readOnlyNote();
  };
  const onAnswer = (/** @type {Explanation} */ answer) => {
    patch(summary, heading(answer, moderate(answer.settings.hidden)), standing(answer, windowName, window));
    patch(reasons, why(answer, definition, window));
    patch(extras, ratings(answer), answer.data !== null && card("Data", h("pre", { tabindex: 0 }, answer.data)));
  };
  new Follower("item", onAnswer, (refusal) => patch(summary, problem(refusal.message))).follow({
    ...chosenList(),
    item,
  });
  const ofWindow = { ...only(chosenList(), ["board", "db", "window", "segment", "value"]), item };
  const ofPeriods = { ...only(chosenList(), ["board", "db", "window", "ago", "span"]), item };
  return [
    title(context),
    h("section", { class: "card" }, summary, actions.element),
    card(
      "By signal",
      live("item-charts", ofWindow, (/** @type {Charts | null} */ answer) => charts(answer, definition)),
    ),
    h(
      "div",
      { class: "cards" },
      h("div", {}, card("Why it stands there", reasons), extras),
      h(
        "div",
        {},
        definition.segments?.map((segment) =>
          card(`Score by ${segment}`, live("item-segments", { ...ofPeriods, segment }, audience)),
        ),
      ),
    ),
    h("div", { class: "cards" }, actorCards(context, item)),
  ];
}

/**
 * @param {Explanation} item
 * @param {Child} moderation
 */
function heading({ item, name, tags, settings }, moderation) {
  const badges = [...(settings.hidden ? ["hidden"] : []), ...tags].map((text) =>
    h("span", { class: "badge" }, foreign(text)),
  );
  return h(
    "div",
    { class: "title" },
    h("h2", { class: "item" }, foreign(name || item), name && h("small", {}, foreign(item)), badges),
    moderation,
  );
}

/**
 * @param {Explanation} item
 * @param {string} windowName
 * @param {BoardWindow} window
 */
function standing({ rank, score, tier, people = {} }, windowName, window) {
  const options = Object.entries(
    only(chosen(), ["ago", "span", "segment", "value", "by", "tag", "filter", "per", "cap", "viewer"]),
  );
  return [
    figures([
      ["rank", rank === null ? "not listed" : exact(rank)],
      ["score", rounded(score)],
      tier !== null && ["tier", exact(tier)],
      ...Object.entries(people).map(
        ([name, count]) => /** @type {[string, string]} */ ([`people, ${name}`, exact(count)]),
      ),
    ]),
    note(
      `In ${windowName} (${windowInWords(window)})`,
      options.map(([name, value]) => [`, ${name} `, h("code", {}, foreign(value))]),
      "all" in chosen() && ", with scores of 0 or less",
      "invisible" in chosen() && ", with hidden and sold-out items",
      ".",
    ),
  ];
}

/**
 * @param {Charts | null} answer
 * @param {Definition} definition
 */
function charts(answer, definition) {
  if (!answer) return note("A chart needs a calendar or a sliding window, and this board has neither.");
  const { starts, signals } = answer;
  if (starts.every((start) => start <= 0)) return note(NO_TIME_YET);
  const [first, last] = [starts[0], starts.at(-1)].map((start) => time(start, definition));
  const figure = (/** @type {Charts["signals"][number]} */ { signal, chart: svg, values }) => {
    const total = rounded(values.reduce((sum, value) => sum + value, 0));
    return h(
      "figure",
      {},
      h("figcaption", {}, signal, h("small", {}, `${total} in all`)),
      chart(svg, "chart", `A chart of ${signal}`),
    );
  };
  /** @type {[string, string?][]} */
  const columns = signals.map(({ signal }) => [signal, "number"]);
  /** @type {[string, ...string[]][]} */
  const rows = starts.map((start, at) => [
    String(start),
    time(start, definition),
    ...signals.map(({ values }) => exact(values[at])),
  ]);
  const busy = rows.filter((_, at) => signals.some(({ values }) => values[at] !== 0)).reverse();
  return [
    h("div", { class: "charts" }, signals.map(figure)),
    note(
      `From the window ${answer.window}. The first bar starts at ${first}, and the last at ${last} (${definition.timezone}).`,
    ),
    h("details", {}, h("summary", {}, "The numbers"), table([["From", "wide"], ...columns], busy)),
  ];
}

/** @param {Explanation} item */
function ratings({ means, standing, histograms = {} }) {
  return Object.entries(means).map(([signal, mean]) => {
    const bins = Object.hasOwn(histograms, signal) ? [...histograms[signal]].reverse() : [];
    return card(
      `Ratings: ${signal}`,
      h(
        "p",
        {},
        mean === null
          ? "Nobody has rated it."
          : `The mean of ${counted(standing[signal], "rating")} is ${rounded(mean)}.`,
      ),
      bars(
        bins.map(([rating, count]) => [`${exact(rating)} ★`, count]),
        exact,
      ),
    );
  });
}

/** @param {Group[]} groups */
function audience(groups) {
  return groups.length
    ? bars(
        groups.map(({ group, score }) => [group, score]),
        rounded,
      )
    : note("It is on no list of this segment.");
}
