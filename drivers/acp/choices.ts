import { DroverError, Failure, type JsonObject, type Mode, RpcError } from "agent-drover/driver";
import { z } from "zod";
import { ErrorCodes, SessionSetup } from "./wire.ts";

/** Native ids. */
export const Choices = z.object({ model: z.string(), effort: z.string(), mode: z.string() }).partial();
export type Choices = z.infer<typeof Choices>;
type Choice = keyof Choices;

export interface Menu {
  readonly current: string;
  readonly values: readonly Mode[];
  /** Absent when the agent has the older `modes` or `models` in place of a config option. */
  readonly configId?: string;
}

/** In the order in which they are set: the efforts on offer depend on the model. */
const CHOICES = Choices.keyof().options;
const CATEGORIES: Record<Choice, string> = { model: "model", effort: "thought_level", mode: "mode" };
const PLAN_MODES = ["plan", "architect"];

/** It equals no id, so the choice is set before the next turn. */
export const UNKNOWN_CHOICE = "";

/** A session's model, effort and mode. */
export class SessionChoices {
  readonly #request: (method: string, params: JsonObject, signal?: AbortSignal) => Promise<unknown>;
  #menus: Partial<Record<Choice, Menu>> = {};
  #defaults: Choices = {};

  constructor(request: (method: string, params: JsonObject, signal?: AbortSignal) => Promise<unknown>) {
    this.#request = request;
  }

  menu(choice: Choice): Menu | undefined {
    return this.#menus[choice];
  }

  defaultOf(choice: Choice): string | undefined {
    return this.#defaults[choice];
  }

  get planModeId(): string | undefined {
    return this.#menus.mode?.values.find(({ id }) => PLAN_MODES.includes(id))?.id;
  }

  /** The defaults that the session has left. A restored session remembers its choices, but not what they replaced. */
  get displaced(): Choices {
    const left = CHOICES.filter((choice) => this.#defaults[choice] !== this.#menus[choice]?.current);
    return Object.fromEntries(left.map((choice) => [choice, this.#defaults[choice]]));
  }

  /** Takes the reply that opened the session. */
  begin(setup: SessionSetup, displaced: Choices = {}): void {
    this.observe(setup);
    for (const choice of CHOICES) this.#defaults[choice] = displaced[choice] ?? this.#menus[choice]?.current;
  }

  observe({ configOptions, modes, models }: SessionSetup): void {
    if (modes) this.#menus.mode = { current: modes.currentModeId, values: modes.availableModes };
    if (models) {
      const values = models.availableModels.map(({ modelId, ...model }) => ({ id: modelId, ...model }));
      this.#menus.model = { current: models.currentModelId, values };
    }
    for (const choice of configOptions ? CHOICES : []) {
      const option = configOptions?.find(({ id, category }) => (category ?? id) === CATEGORIES[choice]);
      const values = option?.options.map(({ value, ...rest }) => ({ id: value, ...rest })) ?? [];
      if (option) this.#menus[choice] = { current: option.currentValue, values, configId: option.id };
      else if (this.#menus[choice]?.configId) this.#menus[choice] = undefined;
    }
  }

  observeCurrent(choice: Choice, current: string): void {
    this.#menus[choice] = { values: [], ...this.#menus[choice], current };
  }

  /** Sends only what differs. */
  async apply(wanted: Choices, signal?: AbortSignal): Promise<void> {
    for (const choice of CHOICES) {
      const menu = this.#menus[choice];
      const value = wanted[choice] ?? menu?.values.find(({ id }) => id === this.#defaults[choice])?.id;
      if (value !== undefined && value !== menu?.current) await this.set(choice, value, signal);
      // An effort that first appears with this model.
      if (choice === "model") this.#defaults.effort ??= this.#menus.effort?.current;
    }
  }

  async set(choice: Choice, value: string, signal?: AbortSignal): Promise<void> {
    const menu = this.#menus[choice];
    // Some agents take any id as a mode and do nothing. A model may exist without being listed.
    const listed = menu?.values.some(({ id }) => id === value);
    if (!menu || (!listed && choice !== "model")) throw notOffered(choice, value, menu);
    try {
      const reply = await (menu.configId
        ? this.#request("session/set_config_option", { configId: menu.configId, value }, signal)
        : this.#request(`session/set_${choice}`, { [`${choice}Id`]: value }, signal));
      this.observeCurrent(choice, value);
      this.observe(SessionSetup.catch({}).parse(reply));
    } catch (error) {
      // With no reply the agent may have obeyed or not, so the next turn says again what it wants.
      if (!(error instanceof RpcError)) this.observeCurrent(choice, UNKNOWN_CHOICE);
      const refused = error instanceof RpcError && error.code !== ErrorCodes.authRequired && !listed;
      throw refused ? notOffered(choice, value, menu) : error;
    }
  }
}

function notOffered(choice: Choice, value: string, menu: Menu | undefined): DroverError {
  const ids = menu?.values.map(({ id }) => id) ?? [];
  const remedy = ids.length > 0 ? `Choose one of: ${ids.slice(0, 30).join(", ")}.` : `Leave the ${choice} unset.`;
  const message = `The agent does not offer the ${choice} "${value}". ${remedy}`;
  return choice === "mode" ? new Failure("mode_unavailable", message) : new DroverError("invalid_request", message);
}
