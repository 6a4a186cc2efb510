/** Small things that several drivers need. */

export { digestOf } from "./digest.ts";
export { commandUnavailable, failureKindOfMessage } from "./failures.ts";
export { directoriesIn, readFileIfPresent, removeAll, unlessMissing } from "./files.ts";
export { IdleSessions } from "./idle-sessions.ts";
export { Outlet } from "./outlet.ts";
export { listOf, parseJson } from "./wire.ts";
