import type { ChangeTracker } from "../changes/tracker.ts";
import type { Logins } from "../logins.ts";
import { type RecoveryServices, recoverTurns } from "../recovery.ts";
import type { ThreadScope } from "../scope.ts";
import type { SessionServices } from "../sessions.ts";
import type { Standby } from "../standby.ts";
import type { Duties } from "./ownership.ts";

export interface DutyServices extends RecoveryServices, SessionServices {
  readonly standby: Standby;
  readonly tracker: ChangeTracker;
  logins(): Logins;
}

/** A lease is on a workspace, or on a credential while someone signs in to it. Ids differ, so both are tried. */
export function dutiesOf(services: DutyServices): Duties {
  const { store, runner, containers, supervisor, standby, tracker, logins } = services;
  const agentsIn = (workspaceId: string): Promise<string[]> => store.agents.column("id", { workspaceId });
  return {
    async takeUp(id, { hasFiles }): Promise<void> {
      await logins().recover(id);
      await recoverTurns(services, { agentId: await agentsIn(id), goOn: hasFiles });
    },
    activity(id): ReturnType<Duties["activity"]> {
      const isWorking = runner.where(({ workspace }: ThreadScope) => workspace.id === id).length > 0;
      if (isWorking || logins().isPending(id)) return "working";
      return containers.peek(id) ? "warm" : "none";
    },
    async layDown(id): Promise<"nothing" | "work"> {
      const agentId = await agentsIn(id);
      await Promise.all(agentId.map((agent) => standby.drop(agent)));
      await supervisor.close(({ workspaceId }) => workspaceId === id);
      await tracker.saved(id);
      await containers.stop(id);
      await runner.stop(({ workspace }) => workspace.id === id);
      return (await store.turns.first({ status: ["queued", "running"], agentId })) ? "work" : "nothing";
    },
  };
}
