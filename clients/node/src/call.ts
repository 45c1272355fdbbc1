import type { Decoder } from "./decode.js";
import { rethrow } from "./errors.js";
import { unescaped } from "./text.js";
import type { Argument, Send } from "./transport/index.js";

/** Sends a command to one board, and decodes the reply. `args` are those after the key. */
export type Call = <T>(name: string, args: readonly Argument[], decode: Decoder<T>) => Promise<T>;

export function caller(send: Send, key: Argument, binary: boolean): Call {
  return (name, args, decode) =>
    send([name, key, ...args.map(unescaped)], binary).then(decode, rethrow);
}
