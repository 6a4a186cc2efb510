import type { LogEntry } from "../wire.ts";

/**
 * The index by which Grok knows the turn with this prompt id, if a fork can end there. Grok 1.0.41 forks the history as
 * it stands, so after a compaction a copy of an earlier turn would hold the summary of the later ones.
 */
export function promptIndexOf(log: readonly LogEntry[], promptId: string): number | undefined {
  const end = log.findIndex(({ prompt_id: id }) => id === promptId);
  if (end === -1 || log.slice(end).some(({ sessionUpdate }) => sessionUpdate.includes("compact"))) return undefined;
  return log.slice(0, end).findLast(({ _meta }) => _meta?.promptIndex !== undefined)?._meta?.promptIndex;
}
