import { Alert, Button, Loader } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { Thread } from "agent-drover/client";
import { PanelRight } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Panel } from "../panel/panel.tsx";
import { Said } from "../parts/part.tsx";
import { openThread } from "../route.ts";
import { POLL_MS, useAction, useAgent, useAgentName, useQuery, useService } from "../service.ts";
import { IconButton } from "../ui/icon-button.tsx";
import { Header, Page, QueryStatus } from "../ui/page.tsx";
import { Composer, type SentSteer } from "./composer.tsx";
import { GoalBar } from "./goal.tsx";
import { ThreadMenu } from "./menu.tsx";
import { FollowingScroller } from "./scroller.tsx";
import { useThreadTitle } from "./title.ts";
import { Transcript } from "./transcript.tsx";
import { useChat } from "./use-chat.ts";

export function ThreadPage({ id }: { readonly id: string }): ReactNode {
  const query = useQuery(["thread", id], (drover) => drover.getThread(id));
  if (query.data) return <Conversation thread={query.data} />;
  return (
    <Page title="">
      <QueryStatus query={query} />
    </Page>
  );
}

function Conversation({ thread }: { readonly thread: Thread }): ReactNode {
  const agent = useAgent(thread.agentId);
  const { messages, events, settledSteers, problem } = useChat(thread);
  const controls = useQuery(["controls", thread.id], () => thread.controls()).data;
  const [showsPanel, panel] = useDisclosure();
  const [steers, setSteers] = useState<readonly SentSteer[]>([]);
  const running = messages?.findLast(({ status }) => status === "running");

  const [run] = useAction("threads");
  // The same function at every render, so that turns which have ended are not drawn again.
  const fork = useRef((turnId: string) => void run(async () => openThread(await thread.fork({ turnId })))).current;

  return (
    <main className="page with-panel">
      <div className="page">
        <Header
          title={useThreadTitle(thread)}
          subtitle={useAgentName(agent)}
          actions={
            <>
              <IconButton
                label="Changes, files and events"
                icon={PanelRight}
                aria-expanded={showsPanel}
                onClick={panel.toggle}
              />
              <ThreadMenu thread={thread} controls={controls} isBusy={running !== undefined} />
            </>
          }
        />
        <FollowingScroller>
          {!messages && !problem && <Loader size="sm" color="gray" m="auto" aria-label="Loading" />}
          {messages?.length === 0 && <p className="empty muted">What should the agent work on?</p>}
          {messages && (
            <Transcript messages={messages} onFork={controls?.capabilities.fork === "any_turn" ? fork : undefined} />
          )}
          {steers.map(
            ({ id, text }) => running && !settledSteers.has(id) && <Said key={id} text={text} note="Steering…" />,
          )}
          {running && <Queue thread={thread} />}
        </FollowingScroller>
        <div className="column dock">
          {problem && <Alert color="red">{problem}</Alert>}
          {controls?.capabilities.goals && <GoalBar thread={thread} />}
          <Composer
            thread={thread}
            agent={agent}
            controls={controls}
            runningTurnId={running?.turnId}
            context={messages?.findLast(({ context }) => context)?.context}
            onSteer={(steer) => setSteers([...steers.filter(({ id }) => !settledSteers.has(id)), steer])}
          />
        </div>
      </div>
      {showsPanel && <Panel workspaceId={agent?.workspaceId} events={events} onClose={panel.close} />}
    </main>
  );
}

function Queue({ thread }: { readonly thread: Thread }): ReactNode {
  const { drover } = useService();
  const [run] = useAction("queue");
  const { data } = useQuery(["queue", thread.id], () => thread.listTurns({ status: "queued" }), POLL_MS);
  return data?.items.map(({ id, prompt = "" }) => (
    <Said
      key={id}
      text={prompt}
      note={
        <Button
          variant="subtle"
          color="gray"
          size="compact-xs"
          onClick={() => run(() => drover.call("interruptTurn", { id }))}
        >
          Queued. Cancel
        </Button>
      }
    />
  ));
}
