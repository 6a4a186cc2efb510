import type { Thread } from "agent-drover/client";
import { nameOf, useQuery } from "../service.ts";

/** The name that a person gave it, or else its first prompt. */
export function useThreadTitle(thread: Thread | undefined): string {
  const name = thread && nameOf(thread);
  const { data: first } = useQuery(thread?.lastEventId && !name ? ["title", thread.id] : undefined, async () => {
    const [turn] = (await thread?.listTurns({ limit: 1 }))?.items ?? [];
    return turn?.command ? `/${turn.command.name}` : turn?.prompt?.trim().slice(0, 120);
  });
  if (!thread) return "";
  return name ?? (first ? `${thread.forkedFrom ? "Fork: " : ""}${first}` : "New thread");
}
