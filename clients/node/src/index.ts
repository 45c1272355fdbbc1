export { Board } from "./board.js";
export { HotError, UnsupportedError, type ErrorCode } from "./errors.js";
export { expr, type Expression, type Param } from "./expression.js";
export type * from "./options.js";
export type * from "./results.js";
export { SplitBoard } from "./split/split-board.js";
export type { Client } from "./transport/index.js";
