// Keeps a write from creating a default board in place of one that was lost. A board that this
// client has defined refuses the write instead. It is then restored, and the write is sent again.

import { DefinedBoard, knownBoards, UnguardedKey } from "./definitions.js";
import { replyCode } from "./errors.js";
import type { Layout } from "./split/layout.js";
import type { Argument, Client, Send } from "./transport/index.js";

const TAKE_NOMKBOARD = new Set([
  "HOT.VIEW",
  "HOT.LIKE",
  "HOT.UNLIKE",
  "HOT.RATE",
  "HOT.ADD",
  "HOT.UNDO",
  "HOT.MADD",
  "HOT.SET",
]);
/** These create a default board whatever they are told, so the board is checked after them. */
const ALWAYS_CREATE = new Set(["HOT.HIDE", "HOT.BLOCK"]);
/** A default board has no drain, so it answers these with ERR. */
const NEED_DRAIN = new Set(["HOT.DRAIN", "HOT.ACK"]);

export type Guard = (send: Send) => Send;

/** `layout` is that of the split board of which the key is a shard, if it is one. */
export function guardFor(client: Client, key: string, layout?: Layout): Guard {
  const known = knownBoards(client);

  // The command has been applied, and the next write checks the board again.
  const checkAfterwards = () =>
    known
      .get(key)
      ?.restore()
      .catch(() => undefined);

  return (send) => async (command, binary) => {
    const [name] = command;
    // HOT.INFO shows a board as it is, lost or not.
    if (name === "HOT.INFO") return send(command, binary);
    if (layout && !layout.isReady()) {
      await layout.open(TAKE_NOMKBOARD.has(name) || ALWAYS_CREATE.has(name));
    }
    if (TAKE_NOMKBOARD.has(name) && known.has(key)) command = [...command, "NOMKBOARD"];

    let reply;
    try {
      reply = await send(command, binary);
    } catch (error) {
      const [board, code] = [known.get(key), replyCode(error)];
      if (!board || !(code === "NOBOARD" || (code === "ERR" && NEED_DRAIN.has(name)))) throw error;
      await board.restore();
      return send(command, binary);
    }
    if (name === "HOT.DEFINE" && command[3] !== "DRYRUN") {
      known.set(key, new DefinedBoard(new UnguardedKey(client, key), command[2] as Argument));
      await checkAfterwards();
    } else if (ALWAYS_CREATE.has(name)) {
      await checkAfterwards();
    }
    return reply;
  };
}
