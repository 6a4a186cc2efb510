import { Button } from "@mantine/core";
import type { Agent } from "agent-drover/client";
import { Bot, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { openThread } from "../route.ts";
import { useAction, useAgentName, useQuery } from "../service.ts";
import { DeleteButton } from "../ui/dialog.tsx";
import { Page, QueryStatus } from "../ui/page.tsx";
import { Tile } from "../ui/tile.tsx";

export function HomePage({ onNewAgent }: { onNewAgent(): void }): ReactNode {
  return (
    <Page
      title="Agents"
      subtitle="A runtime, its settings and a credential, in one workspace"
      actions={
        <Button size="xs" leftSection={<Plus size={14} />} onClick={onNewAgent}>
          Create an agent
        </Button>
      }
    >
      <AgentTiles />
    </Page>
  );
}

function AgentTiles({ cursor }: { readonly cursor?: string }): ReactNode {
  const [wantsMore, setWantsMore] = useState(false);
  const query = useQuery(["agents", cursor], (drover) => drover.listAgents({ order: "desc", cursor }));
  const { items = [], nextCursor } = query.data ?? {};
  return (
    <>
      <QueryStatus query={query} empty={items.length === 0 && "No agents yet. Create one to begin."} />
      {items.map((agent) => (
        <AgentTile key={agent.id} agent={agent} />
      ))}
      {nextCursor &&
        (wantsMore ? (
          <AgentTiles cursor={nextCursor} />
        ) : (
          <Button variant="subtle" color="gray" onClick={() => setWantsMore(true)}>
            Older agents
          </Button>
        ))}
    </>
  );
}

function AgentTile({ agent }: { readonly agent: Agent }): ReactNode {
  const [run, isBusy] = useAction("threads");
  return (
    <Tile
      icon={Bot}
      title={useAgentName(agent)}
      detail={[agent.runtime, agent.model, agent.owner, agent.id].filter(Boolean).join(" · ")}
      actions={
        <>
          <Button
            size="xs"
            variant="default"
            loading={isBusy}
            onClick={() => run(async () => openThread(await agent.createThread()))}
          >
            New thread
          </Button>
          <DeleteButton what="the agent" changes={["agents", "threads"]} onSubmit={() => agent.delete()}>
            Its threads go with it. Its workspace stays.
          </DeleteButton>
        </>
      }
    />
  );
}
