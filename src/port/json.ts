import { z } from "zod";

/** Anything that survives `JSON.stringify`. It is left unchecked: it only ever comes from, or goes to, JSON. */
export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = Record<string, unknown>;
