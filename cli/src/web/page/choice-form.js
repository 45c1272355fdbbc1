// The form that chooses a list.

import { Follower } from "./api.js";
import { choose, chosen, chosenList, chosenWindow, filled, only } from "./choice.js";
import { h, patch } from "./dom.js";
import { windowInWords } from "./format.js";
import { field } from "./parts.js";
import { inExpression, takesFormulas } from "./scores.js";

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const RARELY_CHOSEN = ["span", "tag", "viewer", "name", "all", "invisible"];

/**
 * @param {string} name
 * @param {Record<string, string | number | boolean>} attributes
 */
export const input = (name, attributes = {}) =>
  h("input", {
    name,
    value: chosen()[name],
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  });

/**
 * @param {string} label
 * @param {string} name
 * @param {string} placeholder
 */
export function expressionField(label, name, placeholder) {
  const control = input(name, { class: "expression", placeholder, "aria-describedby": `${name}-mistake` });
  return field(label, control, h("div", { id: `${name}-mistake`, class: "mistake", role: "alert" }));
}

/**
 * Shows where in its expression the refusal is, and clears any earlier mark. Says whether it found the place.
 * @param {HTMLFormElement} form
 * @param {Params} sent
 * @param {{message: string, field?: string, position?: number}} [refusal]
 */
export function markMistake(form, sent, refusal) {
  const controls = [...form.querySelectorAll("input")].filter((it) => it.matches(".expression"));
  for (const control of controls) {
    const place = /** @type {Element} */ (form.querySelector(`#${control.name}-mistake`));
    const isWrong = refusal?.field === control.name && control.name in sent;
    control.ariaInvalid = String(isWrong);
    patch(place, isWrong && [marked(sent[control.name], refusal.position ?? 1), h("p", {}, refusal.message)]);
  }
  return controls.some(({ ariaInvalid }) => ariaInvalid === "true");
}

/**
 * @param {string} expression
 * @param {number} position in characters, from 1
 */
function marked(expression, position) {
  const characters = [...expression];
  const rest = characters.slice(position - 1).join("");
  const [word] = rest.match(/^\.?\w+|^./su) ?? [""];
  return h("code", {}, characters.slice(0, position - 1).join(""), h("mark", {}, word || " "), rest.slice(word.length));
}

/**
 * @param {string} name
 * @param {[value: string, text: string][]} options
 * @param {string} [selected]
 */
function select(name, options, selected = chosen()[name] ?? "") {
  // What the URL asks for is shown even if the board lacks it, since the list's error is about that.
  const all = options.some(([value]) => value === selected) ? options : [...options, [selected, selected]];
  return h(
    "select",
    { name },
    all.map(([value, text]) => h("option", { value, selected: value === selected }, text)),
  );
}

/**
 * @param {string} label
 * @param {string} name
 */
const checkbox = (label, name) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", name, value: "1", checked: name in chosen() }), label);

/** @param {string[]} names */
const named = (names) => names.map((name) => /** @type {[string, string]} */ ([name, name]));

/** @param {BoardWindow} window */
function periodField({ keep = 0, period = "day" }) {
  const periods = Array.from({ length: keep + 1 }, (_, ago) => ago);
  return field(
    "Period",
    select(
      "ago",
      periods.map((ago) => [ago ? String(ago) : "", RELATIVE.format(-ago, period)]),
    ),
  );
}

/** @param {string[]} segments */
function segmentFields(segments) {
  const suggestions = h("datalist", { id: "segment-values" });
  const suggest = (/** @type {Group[]} */ groups) => {
    patch(
      suggestions,
      groups.map(({ group }) => h("option", { value: group })),
    );
    values.stop();
  };
  const values = new Follower("segment-values", suggest, () => values.stop());
  const isChosen = "segment" in chosen();
  if (isChosen) values.follow(only(chosenList(), ["board", "db", "window", "ago", "span", "segment"]));
  return [
    field("Segment", select("segment", [["", "everyone"], ...named(segments)])),
    isChosen && field("Value", input("value", { list: suggestions.id, size: 10, placeholder: "any" }), suggestions),
  ];
}

/**
 * Every change goes into the URL, and the form then gets a `chosen` event. But a new window, segment or cap needs
 * other fields, and so has the screen built again.
 * @param {BoardContext} context
 * @param {Child} order the fields that decide the list's order
 */
export function choiceForm({ definition, place }, order) {
  const [windowName, window] = chosenWindow(definition);
  const windows = Object.entries(definition.windows).map(
    ([name, rules]) => /** @type {[string, string]} */ ([name, `${name} (${windowInWords(rules)})`]),
  );
  const fields = Object.keys(definition.fields ?? {});
  const isCalendar = window?.kind === "calendar";
  const [signal] = Object.keys(definition.signals);
  const form = h(
    "form",
    { class: "choice card" },
    h(
      "div",
      { class: "fields" },
      field("Window", select("window", windows, windowName)),
      isCalendar && periodField(window),
      definition.segments && segmentFields(definition.segments),
      fields.length > 0 && field("Cap by", select("per", [["", "no cap"], ...named(fields)])),
      "per" in chosen() && field("At most", input("cap", { type: "number", min: 1, placeholder: "1" })),
    ),
    h(
      "div",
      { class: "fields expressions" },
      expressionField(
        "Filter",
        "filter",
        window && takesFormulas(window) ? `${inExpression(signal)} > 3` : '"new" in tags',
      ),
      order,
    ),
    h(
      "details",
      { open: RARELY_CHOSEN.some((name) => name in chosen()) },
      h("summary", {}, "More options"),
      h(
        "div",
        { class: "fields" },
        isCalendar && field("Periods added up", input("span", { type: "number", min: 1, placeholder: "1" })),
        field("Tag", input("tag", { size: 10 })),
        field("Viewer, for mine", input("viewer", { size: 10 })),
        field("Key of DATA with the name", input("name", { size: 10, placeholder: "name" })),
        window?.kind !== "decay" && checkbox("Scores of 0 or less", "all"),
        checkbox("Hidden and sold-out items", "invisible"),
      ),
    ),
    // A form with several fields takes Enter only if it has a button.
    h("button", { hidden: true }),
  );
  form.onchange = form.onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const before = chosen();
    const params = filled({
      ...place,
      ...Object.fromEntries(/** @type {Iterable<[string, string]>} */ (new FormData(form))),
    });
    const drop = (/** @type {string[]} */ names) => names.forEach((name) => delete params[name]);
    if (params.window !== windowName) {
      const weights = Object.keys(params).filter((name) => name.startsWith("weight."));
      drop(["ago", "span", "all", "formula", ...weights]);
      if (!takesFormulas(definition.windows[params.window])) drop(["by"]);
    }
    if (params.segment !== before.segment) drop(["value"]);
    choose(params);
    const needsOtherFields =
      params.window !== windowName || params.segment !== before.segment || params.per !== before.per;
    if (needsOtherFields) dispatchEvent(new Event("rebuild"));
    else form.dispatchEvent(new Event("chosen"));
  };
  return form;
}
