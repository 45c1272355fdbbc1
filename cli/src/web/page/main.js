// Signs in, shows the screen that the URL names, and says how the connection is.

import * as api from "./api.js";
import { chosen, chosenList, chosenPlace, url } from "./choice.js";
import { find, h, patch } from "./dom.js";
import { field, note, problem } from "./parts.js";
import { actorsScreen } from "./screens/actors.js";
import { boardScreen } from "./screens/board.js";
import { boardsScreen } from "./screens/boards.js";
import { itemScreen } from "./screens/item.js";
import { listScreen } from "./screens/list.js";
import { whatIfScreen } from "./screens/what-if.js";

/** @type {Record<string, (context: BoardContext) => Child>} */
const BOARD_SCREENS = {
  "/board": boardScreen,
  "/list": listScreen,
  "/item": itemScreen,
  "/what-if": whatIfScreen,
  "/actors": actorsScreen,
};
const TABS = { "/list": "Lists", "/what-if": "What if", "/actors": "Actors", "/board": "Health" };
const main = find("main");
let isPaused = false;

/** @param {Child} screen */
function show(screen) {
  main.replaceChildren(...h("div", {}, screen).childNodes);
}

/**
 * Leaving a field puts its text into the URL, so the new screen has that text too.
 * @param {() => void} replaceScreen
 */
function keepingTheField(replaceScreen) {
  const old = /** @type {HTMLInputElement} */ (document.activeElement);
  if (!old.name) return replaceScreen();
  const { name, selectionStart, selectionEnd } = old;
  old.blur();
  replaceScreen();
  const [again] = /** @type {NodeListOf<HTMLInputElement>} */ (document.getElementsByName(name));
  again?.focus();
  if (typeof selectionStart === "number") again?.setSelectionRange(selectionStart, selectionEnd);
}

function showTabs() {
  const tab = (/** @type {[string, string]} */ [path, text]) =>
    h("a", { href: url(path, chosenList()), "aria-current": path === location.pathname && "page" }, text);
  patch(find("#tabs"), Object.entries(TABS).map(tab));
}

function showConnection() {
  const failures = api.hindrances();
  const signedOut = failures.find(({ status }) => status === api.SIGNED_OUT);
  const outage = failures.find(({ status }) => status === api.CONSOLE_AWAY || status === api.SERVER_AWAY);
  if (signedOut) showSignIn(signedOut);
  const state = signedOut ? "Signed out" : outage ? "Away" : failures.length ? "Waiting" : isPaused ? "Paused" : "Live";
  patch(find("#status"), state === "Waiting" ? "Waiting for the server" : state);
  document.body.dataset.state = state;
  const subject = outage?.status === api.SERVER_AWAY ? "The server is away: " : "";
  patch(find("#outage"), outage && `${subject}${outage.message.replace(/\.$/, "")}. The console keeps trying.`);
  find("#outage").hidden = !outage;
}

/** @param {api.Failure} failure */
function showSignIn(failure) {
  api.stopAllBut();
  const password = h("input", { type: "password", autocomplete: "current-password", required: true });
  const verdict = h("div", { role: "alert" });
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      api.rememberSecret((await api.ask("sign-in", { password: password.value })).key);
      location.reload();
    } catch (refusal) {
      patch(verdict, problem(/** @type {Error} */ (refusal).message));
    }
  };
  const form = h(
    "form",
    { class: "fields", onsubmit },
    field("Password", password),
    h("button", { class: "main" }, "Sign in"),
  );
  show([h("h1", {}, "Sign in"), h("p", {}, failure.message), failure.field === "password" && form, verdict]);
  password.focus();
}

/** @param {boolean} canWrite */
function openBoard(canWrite) {
  const place = chosenPlace();
  /** @type {Board | undefined} */
  let latest;
  let builtFrom = "";
  const rebuild = () => {
    if (!latest) return;
    api.stopAllBut(follower);
    builtFrom = JSON.stringify(latest.info.definition);
    show(BOARD_SCREENS[location.pathname]({ board: latest, definition: latest.info.definition, place, canWrite }));
  };
  const onAnswer = (/** @type {Board} */ board) => {
    // These two screens edit the definition. Building them again would discard the user's draft, and hide a conflict.
    const keepsItsStart = latest && ["/what-if", "/board"].includes(location.pathname);
    const isOutdated = !latest || builtFrom !== JSON.stringify(board.info.definition);
    latest = board;
    if (isOutdated && !keepsItsStart) keepingTheField(rebuild);
  };
  const onRefusal = (/** @type {Error} */ refusal) => {
    api.stopAllBut(follower);
    latest = undefined;
    show([problem(refusal.message), h("a", { href: "/" }, "All boards")]);
  };
  const follower = new api.Follower("board", onAnswer, onRefusal).follow(place);
  document.title = `${place.board} · redis-hot`;
  showTabs();
  addEventListener("choice", showTabs);
  addEventListener("rebuild", () => keepingTheField(rebuild));
}

function start() {
  const { key, ...rest } = chosen();
  if (key) {
    // The secret leaves the address bar, so that a copied link or a screenshot does not give it away.
    api.rememberSecret(key);
    history.replaceState(null, "", url(location.pathname, rest));
  }
  addEventListener("popstate", () => location.reload());
  api.connection.addEventListener("change", showConnection);
  find("#pause").onclick = () => {
    isPaused = !isPaused;
    api.pause(isPaused);
    patch(find("#pause"), isPaused ? "Resume" : "Pause");
    showConnection();
  };
  const open = (/** @type {{writes: boolean}} */ { writes }) => {
    rights.stop();
    show(note("No answer yet."));
    if (location.pathname in BOARD_SCREENS && "board" in chosen()) openBoard(writes);
    else show(boardsScreen());
  };
  const rights = new api.Follower("rights", open, (refusal) => show(problem(refusal.message))).follow({});
}

start();
