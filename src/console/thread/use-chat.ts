import { useDocumentVisibility } from "@mantine/hooks";
import { ChatFold, type ChatMessage, hasCode, type StoredEvent, type Thread } from "agent-drover/client";
import { useEffect, useEffectEvent, useState } from "react";
import { useSWRConfig } from "swr";

const FRAME_MS = 40;

/** The queries that each kind of event makes stale. */
const STALE: Partial<Record<StoredEvent["type"], readonly string[]>> = {
  agent_start: ["thread", "threads", "queue"],
  agent_end: ["thread", "threads", "queue", "controls", "goal", "changes", "files"],
  tool_approval_request: ["decisions"],
  user_input_request: ["decisions"],
  steer_returned: ["queue"],
  mode_update: ["thread", "controls"],
  goal_update: ["goal"],
};

export interface Chat {
  /** Absent until the thread's past has been read. */
  readonly messages?: readonly ChatMessage[];
  /** Every event so far. The array grows in place. */
  readonly events: readonly StoredEvent[];
  /** The steers whose fate is known. */
  readonly settledSteers: ReadonlySet<string>;
  readonly problem?: string;
}

/** Follows a thread from its start. However fast events come, the page is drawn at most once a frame. */
export function useChat(thread: Thread): Chat {
  const { mutate } = useSWRConfig();
  const [store] = useState(() => ({
    fold: new ChatFold(),
    events: [] as StoredEvent[],
    settledSteers: new Set<string>(),
  }));
  const [messages, setMessages] = useState<readonly ChatMessage[] | undefined>(thread.lastEventId ? undefined : []);
  const [problem, setProblem] = useState<string>();
  // A hidden tab gives its connection back, so that many open tabs cannot starve the one in use.
  const isVisible = useDocumentVisibility() === "visible";

  const follow = useEffectEvent(async (signal: AbortSignal): Promise<void> => {
    const { fold, events, settledSteers } = store;
    const stale = new Set<string>();
    let isDue = false;
    const draw = (): void => {
      isDue = false;
      setMessages(fold.messages());
      const names = [...stale];
      stale.clear();
      if (names.length > 0) void mutate((key) => Array.isArray(key) && names.includes(key[0]));
    };
    for await (const event of thread.events({ after: fold.lastEventId, signal })) {
      fold.add(event);
      events.push(event);
      if ("steerId" in event) settledSteers.add(event.steerId);
      if (event.id > thread.lastEventId) for (const name of STALE[event.type] ?? []) stale.add(name);
      if (isDue || event.id < thread.lastEventId) continue;
      isDue = true;
      setTimeout(draw, FRAME_MS);
    }
  });

  const reconnect = useEffectEvent(async (signal: AbortSignal): Promise<void> => {
    while (!signal.aborted) {
      try {
        await thread.listTurns({ limit: 1 });
        setProblem(undefined);
        await follow(signal);
      } catch (error) {
        if (signal.aborted) return;
        setProblem((error as Error).message);
        if (!hasCode(error, "service_unreachable")) return void mutate(["thread", thread.id]);
      }
    }
  });

  useEffect(() => {
    const following = new AbortController();
    if (isVisible) void reconnect(following.signal);
    return () => following.abort();
  }, [isVisible]);

  return { messages, events: store.events, settledSteers: store.settledSteers, problem };
}
