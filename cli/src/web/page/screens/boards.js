// All boards, and the servers that they are on.

import { Follower } from "../api.js";
import { input } from "../choice-form.js";
import { chosen, chosenOffset, filled, only, url } from "../choice.js";
import { h, patch } from "../dom.js";
import { bytes, counted, exact, rounded } from "../format.js";
import { card, field, foreign, live, note, pager, problem, table } from "../parts.js";
import { OUTCOMES, ratesOf } from "../rates.js";

export function boardsScreen() {
  const boards = h("div", {}, note("No answer yet."));
  const follower = new Follower(
    "boards",
    (/** @type {BoardsPage} */ page) => patch(boards, boardsTable(page)),
    (refusal) => patch(boards, problem(refusal.message)),
  ).follow(only(chosen(), ["search", "offset"]));
  const search = input("search", { type: "search" });
  search.oninput = () => {
    history.replaceState(null, "", url("/", { search: search.value }));
    follower.follow(filled({ search: search.value }));
  };
  return [
    h("div", { class: "title" }, h("h1", {}, "Boards"), field("Search keys", search)),
    h("section", { class: "card" }, boards),
    card(
      "Servers",
      live("servers", {}, (/** @type {ServerReport[]} */ servers) => servers.map(serverReport)),
    ),
  ];
}

/** @param {BoardsPage} page */
function boardsTable({ boards, count, pageRows, isComplete, searchError }) {
  /** @type {[string, string?][]} */
  const rates = OUTCOMES.map((outcome, at) => [`${outcome} / s`, at ? "number extra" : "number"]);
  /** @type {[string, string?][]} */
  const columns = [
    ["Board", "wide"],
    ...rates,
    ["Items", "number extra"],
    ["Memory", "number"],
    ["To drain", "number extra"],
  ];
  const none =
    "search" in chosen()
      ? "No board's key has that in it."
      : "There are no boards yet. An event or HOT.DEFINE creates one.";
  const found = isComplete
    ? count
      ? `${counted(count, "board")}.`
      : none
    : `Searching: ${counted(count, "board")} so far.`;
  return [
    searchError && problem(`The search for boards has failed: ${searchError}`),
    boards.length > 0 && table(columns, boards.map(boardRow)),
    note(found),
    pager(pageRows, chosenOffset() + pageRows < count),
  ];
}

/**
 * @param {BoardsPage["boards"][number]} board
 * @returns {[string, ...Child[]]}
 */
function boardRow({ info, ...board }) {
  const shard = info?.definition.shard;
  const name = [
    h("a", { href: url("/list", { board: board.key, db: board.db ? String(board.db) : "" }) }, foreign(board.key)),
    board.db > 0 && h("span", { class: "badge" }, `database ${board.db}`),
    shard && h("span", { class: "badge" }, `shard ${shard.index} of ${shard.of}`),
    board.problems.map(problem),
  ];
  const key = `${board.db} ${board.key}`;
  if (!info) return [key, name];
  const rates = ratesOf({ ...board, info })?.map(rounded) ?? OUTCOMES.map(() => "…");
  return [
    key,
    name,
    ...rates,
    exact(info.items),
    bytes(info.memory),
    info.definition.drain ? exact(info.pending) : "–",
  ];
}

/** @param {ServerReport} report */
function serverReport({ address, role, release, memory, problems, advice }) {
  const facts = [role, release && `module ${release}`, memory && `${bytes(memory)} in use`].filter(Boolean).join(" · ");
  return h(
    "div",
    { class: "server", "data-key": address },
    h("h3", {}, address, h("small", {}, facts)),
    problems.length ? problems.map(problem) : note("No problems."),
    advice.length > 0 &&
      h(
        "ul",
        { class: "advice" },
        advice.map((sentence) => h("li", {}, sentence)),
      ),
  );
}
