import type { AgentContext, ThreadContext } from "../port/context.ts";
import type { Driver } from "../port/driver.ts";
import { Failure } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Registry } from "../port/registry.ts";
import { requireContainer } from "../port/workspace.ts";
import type { Supervisor } from "../process/supervisor.ts";
import type { TurnRequest } from "../resources/turn.ts";
import type { WorkspaceRow } from "../store/tables.ts";
import type { Installer } from "../workspace/installer.ts";
import type { RunningWorkspace, WorkspaceManager } from "../workspace/manager.ts";
import type { ChangeTracker } from "./changes/tracker.ts";
import { launchersOf } from "./launchers.ts";
import type { AgentScope, ThreadScope } from "./scope.ts";
import type { Secrets } from "./secrets.ts";

export interface ContextServices {
  readonly registry: Registry;
  readonly containers: WorkspaceManager;
  readonly supervisor: Supervisor;
  readonly installer: Installer;
  readonly secrets: Secrets;
  readonly tracker: ChangeTracker;
  readonly log: Logger;
  readonly allowUnisolated: boolean;
  readonly installMissing: boolean;
}

export type OpenAgent = AgentContext & { readonly workspace: RunningWorkspace };

/** Starts an agent's workspace if need be, and lends its driver all that it works with. */
export async function openAgent(services: ContextServices, scope: AgentScope): Promise<OpenAgent> {
  const { registry, containers, supervisor, secrets, log } = services;
  const { agent, credential } = scope;
  const { baseUrl, instructions, projectConfig = "instructions" } = agent.config;
  const driver = registry.driver(agent.runtime);
  secrets.check(scope, driver);

  const workspace = await openWorkspace(containers, scope.workspace);
  if (!services.allowUnisolated) requireContainer(workspace, driver.runtime);
  const launchers = launchersOf(workspace, services);
  const launcher = driver.caps.dependency && (await launchers.resolve(driver.caps.dependency));
  const home = await workspace.home(agent.id);
  await secrets.expose(credential, { workspace, home });
  const fingerprint = [credential?.id, credential?.revision, baseUrl, projectConfig, agent.settings, launcher?.path];

  return {
    id: agent.id,
    settings: driver.settings?.parse(agent.settings),
    workspace,
    home,
    credential: credential && secrets.view(credential),
    baseUrl,
    instructions,
    projectConfig,
    launchers,
    log,
    processes: supervisor.pool({
      agentId: agent.id,
      workspace,
      home,
      fingerprint: JSON.stringify(fingerprint),
      grant: (spec, active) =>
        workspace.grant(spec, {
          active,
          watcher: services.tracker.watcher({ agentId: agent.id }),
          secret: async (refused) => credential && secrets.reveal(credential, refused),
        }),
    }),
  };
}

export function openWorkspace(containers: WorkspaceManager, workspace: WorkspaceRow): Promise<RunningWorkspace> {
  if (!workspace.removedAt) return containers.open(workspace.id, workspace.spec);
  throw new Failure(
    "workspace_unavailable",
    `The workspace "${workspace.id}" was removed. Its threads can only be read.`,
  );
}

export type Choices = Pick<ThreadContext, "model" | "effort" | "permissionMode" | "planMode">;

/** The turn's choice beats the thread's, which beats the agent's, which beats the runtime's. */
export function resolveChoices(driver: Driver, { agent, thread }: ThreadScope, request: TurnRequest = {}): Choices {
  const menu = typeof driver.modes?.menu === "object" ? driver.modes.menu : undefined;
  return {
    model: request.model ?? thread.settings.model ?? agent.config.model,
    effort: request.effort ?? thread.settings.effort ?? agent.config.effort,
    permissionMode: thread.settings.permissionMode ?? agent.config.permissionMode ?? menu?.defaultId,
    planMode: thread.settings.planMode ?? false,
  };
}
