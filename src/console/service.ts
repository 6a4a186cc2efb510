import { notifications } from "@mantine/notifications";
import type { Agent, Credential, Drover, Page, RuntimeRecord, Workspace } from "agent-drover/client";
import { createContext, useContext, useState } from "react";
import useSWR, { type SWRResponse, useSWRConfig } from "swr";

/** How often lists are read again. A browser allows a host six connections, so only the open thread gets a stream. */
export const POLL_MS = 3000;

export const Service = createContext<{ readonly drover: Drover; leave(): void } | undefined>(undefined);

export function useService(): NonNullable<React.ContextType<typeof Service>> {
  const service = useContext(Service);
  if (!service) throw new Error("The console is not connected.");
  return service;
}

/** Reads from the service. Queries with the same key share one result; with no key, nothing is read. */
export function useQuery<Value>(
  key: readonly unknown[] | undefined,
  read: (drover: Drover) => Promise<Value>,
  refreshInterval?: number,
): SWRResponse<Value, Error> {
  const { drover } = useService();
  return useSWR(key ?? null, () => read(drover), { refreshInterval });
}

/** Runs what a person asked for, shows its error if it fails, and reads the named queries again. */
export function useAction(
  ...stale: string[]
): [run: (action: () => Promise<unknown>) => Promise<boolean>, busy: boolean] {
  const { mutate } = useSWRConfig();
  const [running, setRunning] = useState(0);
  async function run(action: () => Promise<unknown>): Promise<boolean> {
    setRunning((count) => count + 1);
    try {
      await action();
      return true;
    } catch (error) {
      notifications.show({ color: "red", message: (error as Error).message, autoClose: 10_000 });
      return false;
    } finally {
      await mutate((key) => Array.isArray(key) && stale.includes(key[0]));
      setRunning((count) => count - 1);
    }
  }
  return [run, running > 0];
}

export async function everything<Item>(
  list: (query: { limit: number; cursor?: string }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await list({ limit: 200, cursor });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return items;
}

export function useRuntimes(): RuntimeRecord[] {
  return useQuery(["runtimes"], (drover) => drover.listRuntimes()).data ?? [];
}

export function useWorkspaces(): SWRResponse<Workspace[], Error> {
  return useQuery(["workspaces"], (drover) => everything(drover.listWorkspaces));
}

export function useCredentials(): SWRResponse<Credential[], Error> {
  return useQuery(["credentials"], (drover) => everything(drover.listCredentials));
}

export function useAgent(id: string | undefined): Agent | undefined {
  return useQuery(id ? ["agent", id] : undefined, (drover) => drover.getAgent(String(id))).data;
}

/** The console keeps the names that people give in `metadata.name`. */
export function nameOf({ metadata }: Pick<Agent, "metadata">): string | undefined {
  return typeof metadata.name === "string" && metadata.name ? metadata.name : undefined;
}

export function useAgentName(agent: Agent | undefined): string {
  const title = useRuntimes().find(({ id }) => id === agent?.runtime)?.title;
  return agent ? (nameOf(agent) ?? title ?? agent.runtime) : "";
}
