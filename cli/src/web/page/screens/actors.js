// The busiest actors, what one actor has done, and blocking and retracting that actor.

import { Actions, confirmed, readOnlyNote } from "../actions.js";
import { ask } from "../api.js";
import { input } from "../choice-form.js";
import { chosen, chosenList, filled, only, url } from "../choice.js";
import { h } from "../dom.js";
import { counted, exact, time } from "../format.js";
import { card, field, foreign, itemLink, live, note, table, title } from "../parts.js";

/** @param {BoardContext} context */
export function actorsScreen(context) {
  const { actor } = chosen();
  const id = input("actor", { required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.assign(url("/actors", { ...chosenList(), actor: id.value }));
  };
  return [
    title(context),
    h("form", { class: "card fields", onsubmit }, field("Actor's id", id), h("button", {}, "Open")),
    actor && moderation(context, actor),
    h("div", { class: "cards" }, actor ? itemCards(context, actor) : actorCards(context)),
  ];
}

/**
 * For each signal that remembers them, the actors of an item. With no item, those of the whole board.
 * @param {BoardContext} context
 * @param {string} [item]
 */
export function actorCards({ definition, place }, item) {
  const signals = Object.entries(definition.signals).filter(([, { kind, actors }]) =>
    kind === "count" ? definition.journal : actors && item,
  );
  if (!signals.length) return card("Actors", note('To see who lifts an item, give the board a "journal".'));
  // Counts come first, since only they show who lifts an item most.
  signals.sort(([, one], [, other]) => Number(other.kind === "count") - Number(one.kind === "count"));
  return signals.map(([signal, { kind }]) => {
    const render = (/** @type {ActorRow[]} */ rows) => {
      /** @type {[string, ...Child[]][]} */
      const cells = rows.map(([actor, amount, at]) => [
        actor,
        h("a", { href: url("/actors", { ...chosenList(), actor }) }, foreign(actor)),
        exact(amount),
        time(at, definition),
      ]);
      const amount = { count: "Sum", toggle: "State", rating: "Rating" }[kind];
      return rows.length
        ? table(
            [
              ["Actor", "wide"],
              [amount, "number"],
              ["Latest", "number extra"],
            ],
            cells,
          )
        : note("Nobody.");
    };
    const heading =
      kind === "count" ? `${signal}: top actors of the last ${definition.journal}` : `${signal}: latest actors`;
    return card(heading, live("actors", filled({ ...place, signal, item }), render));
  });
}

/**
 * @param {BoardContext} context
 * @param {string} actor
 */
function itemCards({ definition, place }, actor) {
  const render = (/** @type {Row[]} */ rows) =>
    rows.length
      ? table(
          [
            ["Item", "wide"],
            ["When", "number"],
          ],
          rows.map((row) => [row.item, itemLink(row), time(row.at, definition)]),
        )
      : note("No items.");
  return Object.entries(definition.signals)
    .filter(([, { kind }]) => kind !== "count" || definition.journal)
    .map(([signal]) =>
      card(`${signal}: latest items`, live("actor", { ...place, ...only(chosen(), ["name"]), signal, actor }, render)),
    );
}

/**
 * @param {BoardContext} context
 * @param {string} actor
 */
function moderation({ definition, place, canWrite }, actor) {
  const target = { ...place, actor };
  const actions = new Actions();
  const button = (/** @type {string} */ text, /** @type {() => unknown} */ onclick) =>
    h("button", { type: "button", onclick }, text);
  const buttons = h(
    "p",
    { class: "buttons" },
    button("Block", () =>
      actions.change("block", target, ["Blocked. New events do not count.", "This actor was blocked already."]),
    ),
    button("Unblock", () => actions.change("unblock", target, ["Unblocked.", "This actor was not blocked."])),
    definition.journal &&
      button("Block and retract", () => actions.run(() => blockAndRetract(target, definition, actions))),
  );
  const needsJournal = !definition.journal && note('To take an actor\'s events back, the board needs a "journal".');
  return card(foreign(actor), canWrite ? [buttons, needsJournal, actions.element] : readOnlyNote());
}

/**
 * @param {Params} target
 * @param {Definition} definition
 * @param {Actions} actions
 */
async function blockAndRetract(target, { journal, shard }, actions) {
  const where = shard ? ", on every shard" : "";
  const warning = h(
    "p",
    {},
    "This blocks ",
    foreign(target.actor),
    `${where}. It then takes back their events of the last ${journal}, and all their toggles and ratings. That can't be undone.`,
  );
  if (!(await confirmed("Block and retract?", warning, "Block and retract"))) return;
  await ask("block", target);
  let [events, states] = [0, 0];
  const taken = () => `${counted(events, "event")} and ${counted(states, "state")} taken back`;
  for (let more = true; more;) {
    actions.say(h("progress"), ` Blocked. ${taken()} so far. Keep this page open.`);
    const step = await ask("retract", target).catch((failure) => {
      failure.message = `Stopped with ${taken()}. Press the button again to go on. The cause: ${failure.message}`;
      throw failure;
    });
    [events, states, more] = [events + step.events, states + step.states, step.more > 0];
  }
  actions.say(`Done: blocked, and ${taken()}.`);
}
