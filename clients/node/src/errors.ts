const CODES = [
  "ERR",
  "WRONGTYPE",
  "NOBOARD",
  "LATE",
  "OOM",
  "LIMITED",
  "STALE",
  "INTERNAL",
] as const;

export type ErrorCode = (typeof CODES)[number];

/** The server refused a command. Nothing has changed, unless the code is `INTERNAL`. */
export class HotError extends Error {
  override readonly name = "HotError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A split board can't give the answer that a single board would. */
export class UnsupportedError extends Error {
  override readonly name = "UnsupportedError";
}

/** The code that starts a server's error. What a library or a socket throws has none. */
export function replyCode(error: unknown): string | undefined {
  return error instanceof Error ? /^[A-Z]+(?= |$)/.exec(error.message)?.[0] : undefined;
}

/** Errors that another node, or the same one later, may not give. */
const PASSING = new Set([
  "MOVED",
  "ASK",
  "TRYAGAIN",
  "CLUSTERDOWN",
  "UNBLOCKED",
  "READONLY",
  "LOADING",
  "MASTERDOWN",
  "BUSY",
]);

export function mayPass(error: unknown): boolean {
  // This is how node-redis refuses an argument.
  if (error instanceof TypeError) return false;
  const code = replyCode(error);
  return !code || PASSING.has(code) || String(error).includes("ERR max number of clients");
}

/** Rethrows a library's error, as a `HotError` if it has one of the module's codes. */
export function rethrow(error: Error): never {
  if (error instanceof HotError) throw error;
  const code = CODES.find((known) => known === replyCode(error));
  throw code ? new HotError(code, error.message, { cause: error }) : error;
}
