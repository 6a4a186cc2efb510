import { Badge, Button, Group, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { Thread } from "agent-drover/client";
import { Bot, Box, Inbox, KeyRound, LogOut, Moon, Plus, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";
import { usePendingDecisions } from "../pages/decisions.tsx";
import { type Route, threadLink } from "../route.ts";
import { POLL_MS, useAgent, useAgentName, useQuery, useService } from "../service.ts";
import { useThreadTitle } from "../thread/title.ts";
import { Brand } from "../ui/brand.tsx";
import { IconButton } from "../ui/icon-button.tsx";

const PAGES = [
  { page: "home", label: "Agents", Icon: Bot },
  { page: "decisions", label: "Decisions", Icon: Inbox },
  { page: "workspaces", label: "Workspaces", Icon: Box },
  { page: "accounts", label: "Accounts", Icon: KeyRound },
] as const;

export function Sidebar({ route, onNewAgent }: { readonly route: Route; onNewAgent(): void }): ReactNode {
  const { leave } = useService();
  const { setColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === "dark";
  const pending = usePendingDecisions().data?.items ?? [];
  useDocumentTitle(pending.length > 0 ? `(${pending.length}) Drover` : "Drover");
  const waiting = new Set(pending.map(({ threadId }) => threadId));

  return (
    <nav className="sidebar" aria-label="Main">
      <Group justify="space-between" className="sidebar-head">
        <Brand />
        <IconButton label="New agent" icon={Plus} onClick={onNewAgent} />
      </Group>
      {PAGES.map(({ page, label, Icon }) => (
        <a key={page} className="link" href={`#/${page}`} aria-current={route.page === page ? "page" : undefined}>
          <Icon size={16} />
          <span className="grow">{label}</span>
          {page === "decisions" && pending.length > 0 && <Badge color="orange">{pending.length}</Badge>}
        </a>
      ))}
      <h2 className="caption">Threads</h2>
      <div className="threads">
        <ThreadLinks current={route.page === "thread" ? route.id : undefined} waiting={waiting} />
      </div>
      <Group gap={4} p={4}>
        <IconButton
          label={isDark ? "Light theme" : "Dark theme"}
          icon={isDark ? Sun : Moon}
          onClick={() => setColorScheme(isDark ? "light" : "dark")}
        />
        <IconButton label="Forget the token" icon={LogOut} onClick={leave} />
      </Group>
    </nav>
  );
}

interface LinksProps {
  readonly cursor?: string;
  readonly current?: string;
  readonly waiting: ReadonlySet<string>;
}

/** One page of threads, the newest first, and the way to the next. */
function ThreadLinks({ cursor, current, waiting }: LinksProps): ReactNode {
  const [wantsMore, setWantsMore] = useState(false);
  const { data, error } = useQuery(
    ["threads", cursor],
    (drover) => drover.listThreads({ order: "desc", limit: 25, cursor }),
    POLL_MS,
  );
  return (
    <>
      {error && <p className="aside muted">{error.message}</p>}
      {data?.items.length === 0 && <p className="aside muted">None yet.</p>}
      {data?.items.map((thread) => (
        <ThreadLink key={thread.id} thread={thread} isCurrent={thread.id === current} waits={waiting.has(thread.id)} />
      ))}
      {data?.nextCursor &&
        (wantsMore ? (
          <ThreadLinks cursor={data.nextCursor} current={current} waiting={waiting} />
        ) : (
          <Button variant="subtle" color="gray" size="xs" fullWidth onClick={() => setWantsMore(true)}>
            Older threads
          </Button>
        ))}
    </>
  );
}

function ThreadLink(props: {
  readonly thread: Thread;
  readonly isCurrent: boolean;
  readonly waits: boolean;
}): ReactNode {
  const { thread, isCurrent, waits } = props;
  const state = waits ? "waiting" : thread.activeTurnId && "running";
  return (
    <a className="link" href={threadLink(thread.id)} aria-current={isCurrent ? "page" : undefined}>
      <span className="grow">
        <span className="clip">{useThreadTitle(thread)}</span>
        <small className="clip muted">{useAgentName(useAgent(thread.agentId))}</small>
      </span>
      {state && <span className={`dot ${state}`} role="img" aria-label={state} />}
    </a>
  );
}
