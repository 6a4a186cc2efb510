import type { ModeMenu } from "../port/controls.ts";
import { Failure } from "../port/errors.ts";

export function checkMode(runtime: string, { modes }: ModeMenu, id: string): void {
  if (modes.some((mode) => mode.id === id)) return;
  const choice = modes.length > 0 ? `Choose one of: ${modes.map((mode) => mode.id).join(", ")}.` : "It offers none.";
  throw new Failure("mode_unavailable", `This ${runtime} agent has no permission mode "${id}". ${choice}`);
}
