import { Button, Group, TextInput } from "@mantine/core";
import { type ApprovalCard, describeTool } from "agent-drover/client";
import { ShieldQuestion } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useService } from "../service.ts";
import { ToolDetails } from "./tool.tsx";

interface Props {
  readonly id: string;
  readonly call: Pick<ApprovalCard, "toolName" | "input" | "description">;
}

export function Approval({ id, call }: Props): ReactNode {
  const { drover } = useService();
  const [run, isBusy] = useAction("decisions");
  const [reason, setReason] = useState("");
  const description = describeTool(call);
  const answer = (optionId: ApprovalCard["optionId"]): Promise<boolean> =>
    run(() => drover.decide(id, { optionId, reason: (optionId === "reject" && reason.trim()) || undefined }));
  return (
    <section className="card" aria-label="Approval">
      <h3>
        <ShieldQuestion size={16} /> Allow this? <span className="muted">{description.verb}</span>
      </h3>
      {call.description && <p className="aside">{call.description}</p>}
      <ToolDetails description={description} />
      <Group gap="xs" className="card-foot">
        <Button size="xs" disabled={isBusy} onClick={() => answer("allow_once")}>
          Allow once
        </Button>
        <Button size="xs" variant="default" disabled={isBusy} onClick={() => answer("allow_thread")}>
          Allow for this thread
        </Button>
        <Button size="xs" variant="default" disabled={isBusy} onClick={() => answer("reject")}>
          Reject
        </Button>
        <TextInput
          size="xs"
          flex="1 1 140px"
          aria-label="Why not"
          placeholder="Why not? (optional)"
          value={reason}
          onChange={(event) => setReason(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && reason.trim() && answer("reject")}
        />
      </Group>
    </section>
  );
}
