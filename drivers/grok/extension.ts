import { AcpCore, type AcpExtension, type Choices } from "../acp/index.ts";
import { rule } from "./capabilities/modes.ts";
import { catalogOf, metaOf } from "./catalog.ts";
import { restoreSettings, writeRules } from "./home.ts";
import { dependency, launch } from "./launch.ts";
import { GrokSession } from "./session.ts";
import type { GrokSettings } from "./settings.ts";
import { viewTool } from "./translate/tools.ts";

const extension: AcpExtension<GrokSettings> = {
  runtime: "grok",
  dependency: () => dependency,
  launch,
  sharesProcess: () => true,

  async connected(connection, agent): Promise<void> {
    // Without the endpoint's list of models Grok would go on with a built-in one, for as long as the process lives.
    if (connection.fault) throw connection.fault;
    const { agentVersion } = metaOf(connection);
    if (agentVersion) agent.launchers.observeVersion(dependency, agentVersion);
  },

  async prepareSession({ agent }): Promise<void> {
    await Promise.all([restoreSettings(agent), writeRules(agent)]);
  },

  sessionMeta: ({ tools }) => ({
    yoloMode: false,
    autoMode: false,
    mcpConfig: tools && { [tools.name]: { toolTimeoutMs: tools.timeoutMs } },
  }),

  /** In Grok 1.0.41 a session opens on whatever another one chose last, so the defaults are those of the handshake. */
  choose({ model, effort }, { planMode }, { connection, choices }): Choices {
    const chosen = catalogOf(connection).find((option) => (model ? option.id === model : option.default));
    const mode = planMode ? "plan" : "default";
    const offered = choices.menu("model")?.values.map(({ id }) => id) ?? [];
    if (!model && chosen && offered.length > 0 && !offered.includes(chosen.id)) {
      // A process that could not fetch the models at its start names built-in ones. The next will know the default.
      connection.scope.retire();
      return { model: offered[0], effort, mode };
    }
    return { model: model ?? chosen?.id, effort: effort ?? chosen?.defaultEffort, mode };
  },

  attach: (session) => new GrokSession(session),
  deliversInstructions: true,
  acceptsImages: true,
  viewTool,
  rule,

  /** A bare rejection ends Grok's turn. With a message, it goes on. */
  refusal: (standard, { reason = "" }) => ({
    ...standard,
    _meta: { followup_message: `This call was not allowed, so it did not run. ${reason}`.trim() },
  }),

  faultConcerns: ({ headers }, session) => {
    const id = headers["x-grok-session-id"];
    return session.turn !== undefined && session.originOf(id)?.turn === session.turn;
  },
};

export const core = new AcpCore(extension);
