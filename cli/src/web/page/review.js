// Applying a definition, after showing what it changes and what it loses.

import { confirmed, readOnlyNote } from "./actions.js";
import { ask } from "./api.js";
import { h } from "./dom.js";
import { copyable, note, problem } from "./parts.js";

/**
 * Gives the new version, or nothing if the user has left the board as it is.
 * @param {BoardContext} context
 * @param {string} definition
 * @returns {Promise<number | undefined>}
 */
export async function reviewAndApply({ place, definition: base, canWrite }, definition) {
  /** @type {Review} */
  const review = await ask("review", { ...place, base, definition });
  const { losses } = review;
  const content = [
    h("pre", { class: "changes", tabindex: 0 }, review.changes.join("\n")),
    losses.length ? losses.map((loss) => problem(`It discards ${loss}.`)) : h("p", {}, "No data is lost."),
    review.keys > 1 && h("p", {}, `It goes to ${review.keys} shards.`),
    note(
      "The version rises, so that your application does not undo this when it starts. Copy the definition there too.",
    ),
    h("details", {}, h("summary", {}, "The whole definition"), copyable(review.definition)),
    !canWrite && readOnlyNote(),
  ];
  const action = canWrite && (losses.length ? "Apply and discard" : "Apply");
  if (!(await confirmed("Review the change", content, action))) return undefined;
  return (await ask("apply", { ...place, base, definition, losses })).version;
}
