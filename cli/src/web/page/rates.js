// Events a second, from the counters in a board's successive answers.

/** @type {Outcome[]} */
export const OUTCOMES = ["counted", "duplicates", "limited", "blocked"];
const SPAN_MS = 10_000;

/** @type {Map<string, Board[]>} */
const samples = new Map();

/**
 * The mean over the last ten seconds, by outcome. There is none until the board has answered twice.
 * @param {Board} board
 */
export function ratesOf(board) {
  const place = `${board.db} ${board.key}`;
  const earlier = (samples.get(place) ?? []).filter(
    // The counters start again when the board is loaded.
    (it) => it.readAt < board.readAt && OUTCOMES.every((outcome) => it.info[outcome] <= board.info[outcome]),
  );
  const recent = earlier.filter((it, at) => it.readAt >= board.readAt - SPAN_MS || at === earlier.length - 1);
  samples.set(place, [...recent, board]);
  const [first] = recent;
  if (!first) return undefined;
  return OUTCOMES.map(
    (outcome) => ((board.info[outcome] - first.info[outcome]) * 1000) / (board.readAt - first.readAt),
  );
}
