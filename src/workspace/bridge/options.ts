import type { BridgeOptions } from "./protocol.ts";

export const options: BridgeOptions = JSON.parse(process.argv[2] ?? "{}");
