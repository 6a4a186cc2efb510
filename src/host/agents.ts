import { z } from "zod";
import { DroverError } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import type { Registry } from "../port/registry.ts";
import { requireContainer } from "../port/workspace.ts";
import { AgentConfig, type AgentPatch, type AgentQuery, type AgentRecord, type NewAgent } from "../resources/agent.ts";
import { applyPatch, type Page, type Patch, parseInput } from "../resources/common.ts";
import type { Queries, Store } from "../store/store.ts";
import type { NewRow } from "../store/table.ts";
import type { AgentRow, WorkspaceRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import type { ToolGateway } from "../tools/gateway.ts";
import { checkCostBudget } from "./cost-budget.ts";
import { type Credentials, refuseWhileRunning } from "./credentials.ts";
import type { Guards } from "./guards.ts";
import { newId } from "./ids.ts";
import { checkMode } from "./modes.ts";
import { presentResource, splitLabelPatch, splitLabels } from "./resource-rows.ts";
import type { Restarts } from "./restarts.ts";
import { type AgentScope, loadAgentScope } from "./scope.ts";
import { checkFit, type Secrets } from "./secrets.ts";
import type { Standby } from "./standby.ts";
import type { Threads } from "./threads.ts";
import type { Workspaces } from "./workspaces.ts";

export interface AgentServices {
  readonly store: Store;
  readonly vault: Vault;
  readonly registry: Registry;
  readonly gateway: ToolGateway;
  readonly guards: Guards;
  readonly restarts: Restarts;
  readonly workspaces: Workspaces;
  readonly credentials: Credentials;
  readonly threads: Threads;
  readonly secrets: Secrets;
  readonly standby: Standby;
  readonly allowUnisolated: boolean;
}

export class Agents {
  readonly #services: AgentServices;

  constructor(services: AgentServices) {
    this.#services = services;
  }

  /** All or nothing: an agent that is refused leaves no workspace and no credential behind. */
  async create(input: NewAgent): Promise<AgentRecord> {
    const { store, workspaces, allowUnisolated } = this.#services;
    const { runtime, workspaceId, workspace: newWorkspace, credentialId, apiKey, mcpServers, ...fields } = input;
    const existing = workspaceId === undefined ? undefined : await workspaces.row(workspaceId);
    const [labels, rest] = splitLabels(fields, existing ?? newWorkspace);
    const [config, settings] = splitConfig(rest);
    const draft = { id: newId("agt"), ...labels, runtime, config: applyPatch<AgentConfig>({}, config), settings };
    this.#check(draft);
    const save = async (workspace: NewRow<WorkspaceRow>): Promise<AgentRow> => {
      if (!allowUnisolated) requireContainer({ isolated: workspace.spec.backend !== "host" }, runtime);

      return store.transaction(async (tx) => {
        if (!existing) await tx.workspaces.insert(workspace);
        return tx.agents.insert({
          ...draft,
          workspaceId: workspace.id,
          credentialId: (await this.#credentialId(tx, draft, { credentialId, apiKey })) ?? undefined,
          mcpServers: this.#seal(mcpServers) ?? undefined,
        });
      });
    };
    return this.#present(
      await (existing ? save(existing) : workspaces.make({ owner: labels.owner, ...newWorkspace }, save)),
    );
  }

  async get(id: string): Promise<AgentRecord> {
    return this.#present(await this.#services.store.agents.get(id));
  }

  list(query: AgentQuery): Promise<Page<AgentRecord>> {
    return this.#services.store.agents.page(query, (row) => this.#present(row));
  }

  /** In force from each thread's next turn. */
  async update(patch: AgentPatch): Promise<AgentRecord> {
    const { store, standby } = this.#services;
    const { credentialId, apiKey, mcpServers, ...fields } = patch;
    const [labels, rest] = splitLabelPatch(fields);
    const [configPatch, settingsPatch] = splitConfig(rest);
    const changesCredential = credentialId !== undefined || apiKey !== undefined;

    const before = await loadAgentScope(store, patch.id);
    await store.transaction(async (tx) => {
      const agent = await tx.agents.lock(patch.id);
      const changed = {
        config: applyPatch(agent.config, configPatch),
        settings: applyPatch(agent.settings, settingsPatch),
      };
      this.#check({ ...agent, ...changed });
      if (changesCredential) await refuseWhileRunning(tx, [agent.id]);
      const credential = await this.#credentialId(tx, agent, { credentialId, apiKey });
      await tx.agents.update(agent.id, {
        ...labels,
        ...changed,
        credentialId: credential,
        mcpServers: this.#seal(mcpServers),
      });
      await dropUnusedInlineCredential(tx, agent);
    });
    await standby.drop(patch.id);
    if (changesCredential) await this.#takeCredentialFrom(before);
    return this.get(patch.id);
  }

  /** Its threads go with it. Its workspace stays, because the files in it may be all that was wanted. */
  async delete(id: string): Promise<void> {
    const { store, threads, standby } = this.#services;
    const scope = await loadAgentScope(store, id);
    for (const threadId of await store.threads.column("id", { agentId: id })) await threads.delete(threadId);
    await store.transaction(async (tx) => {
      await tx.agents.delete({ id });
      await dropUnusedInlineCredential(tx, scope.agent);
    });
    await standby.drop(id);
    await this.#takeCredentialFrom(scope);
  }

  async restart(id: string, homeFiles: readonly string[]): Promise<void> {
    const { store, restarts } = this.#services;
    await restarts.here(await store.agents.get(id), homeFiles);
  }

  async #takeCredentialFrom({ agent, credential }: AgentScope): Promise<void> {
    const { restarts, secrets } = this.#services;
    await restarts.here(agent, secrets.exposedFiles(credential));
  }

  #check({ runtime, config, settings }: Pick<AgentRow, "runtime" | "config" | "settings">): void {
    const { registry, gateway, guards } = this.#services;
    parseInput(registry.driver(runtime).settings ?? z.strictObject({}), settings);
    checkCostBudget(registry.driver(runtime), config.budget);
    gateway.check(config.tools ?? []);
    for (const name of config.guards ?? []) guards.named(name);
    if (config.permissionMode === undefined) return;
    const { menu } = registry.require(runtime, "modes");
    if (typeof menu === "object") checkMode(runtime, menu, config.permissionMode);
  }

  async #credentialId(
    tx: Queries,
    { id, owner, runtime }: Pick<AgentRow, "id" | "owner" | "runtime">,
    { credentialId, apiKey }: Patch<{ credentialId: string; apiKey: string }>,
  ): Promise<string | null | undefined> {
    if (credentialId && apiKey) throw new DroverError("invalid_request", "Give apiKey or credentialId, not both.");
    if (credentialId) {
      checkFit(await tx.credentials.get(credentialId), runtime);
      return credentialId;
    }
    if (apiKey)
      return (await tx.credentials.insert({ ...this.#services.credentials.draft({ apiKey, owner }), inlineFor: id }))
        .id;
    return credentialId === null || apiKey === null ? null : undefined;
  }

  #seal(servers: AgentPatch["mcpServers"]): AgentRow["mcpServers"] | null {
    return servers && (servers.length > 0 ? this.#services.vault.seal(servers) : null);
  }

  #present(row: AgentRow): AgentRecord {
    const { runtime, workspaceId, credentialId, config, settings } = row;
    const mcpServers =
      row.mcpServers && this.#services.vault.open(row.mcpServers).map(({ headers: _, ...server }) => server);
    return { ...presentResource(row), runtime, workspaceId, credentialId, ...config, mcpServers, settings };
  }
}

/** What is not a field of every agent is a setting of the runtime's own. */
function splitConfig(fields: JsonObject): [config: Patch<AgentConfig>, settings: JsonObject] {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  const pick = (isConfig: boolean): JsonObject =>
    Object.fromEntries(entries.filter(([key]) => Object.hasOwn(AgentConfig.shape, key) === isConfig));
  return [pick(true), pick(false)];
}

async function dropUnusedInlineCredential(tx: Queries, { id, credentialId }: AgentRow): Promise<void> {
  if (credentialId && !(await tx.agents.first({ credentialId })))
    await tx.credentials.delete({ id: credentialId, inlineFor: id });
}
