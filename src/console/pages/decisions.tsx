import { Anchor, Stack } from "@mantine/core";
import type { DecisionRecord, Page as PageOf } from "agent-drover/client";
import type { ReactNode } from "react";
import type { SWRResponse } from "swr";
import { Approval } from "../parts/approval.tsx";
import { Questions } from "../parts/questions.tsx";
import { threadLink } from "../route.ts";
import { POLL_MS, useQuery } from "../service.ts";
import { useThreadTitle } from "../thread/title.ts";
import { Page, QueryStatus } from "../ui/page.tsx";

export function usePendingDecisions(): SWRResponse<PageOf<DecisionRecord>, Error> {
  return useQuery(["decisions"], (drover) => drover.listDecisions({ status: "pending" }), POLL_MS);
}

export function DecisionsPage(): ReactNode {
  const query = usePendingDecisions();
  return (
    <Page title="Decisions" subtitle="What waits for a person, in every thread">
      <QueryStatus query={query} empty={query.data?.items.length === 0 && "Nothing is waiting."} />
      {query.data?.items.map((decision) => (
        <Decision key={decision.id} decision={decision} />
      ))}
      {query.data?.nextCursor && <p className="empty muted">More follow as these are answered.</p>}
    </Page>
  );
}

function Decision({ decision }: { readonly decision: DecisionRecord }): ReactNode {
  const { id, threadId, expiresAt } = decision;
  const thread = useQuery(["thread", threadId], (drover) => drover.getThread(threadId)).data;
  return (
    <Stack gap={6} mb="sm">
      <small className="muted clip">
        Until {new Date(expiresAt).toLocaleTimeString()}, in{" "}
        <Anchor inherit href={threadLink(threadId)}>
          {useThreadTitle(thread)}
        </Anchor>
      </small>
      {decision.kind === "approval" ? <Approval id={id} call={decision} /> : <Questions id={id} card={decision} />}
    </Stack>
  );
}
