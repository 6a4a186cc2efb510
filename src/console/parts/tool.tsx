import { Badge, Loader } from "@mantine/core";
import { describeTool, type ToolDescription, type ToolPart } from "agent-drover/client";
import { Bot, FilePen, FileText, Globe, type LucideIcon, Search, SquareTerminal, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { Diff, DiffSize, Output } from "./code.tsx";
import { Disclosure } from "./disclosure.tsx";

const MAX_OUTPUT_LENGTH = 100_000;

const ICONS = new Map<string, LucideIcon>([
  ["exec", SquareTerminal],
  ["read", FileText],
  ["write", FilePen],
  ["edit", FilePen],
  ["apply_patch", FilePen],
  ["search", Search],
  ["web_search", Globe],
  ["web_fetch", Globe],
  ["agent", Bot],
]);

export function ToolCall({ part }: { readonly part: ToolPart }): ReactNode {
  const description = describeTool(part);
  const { verb, subject, changes, output } = description;
  const Icon = ICONS.get(part.toolName) ?? Wrench;
  const { status, approval } = part;
  const showsItself = status === "running" ? output !== "" : status === "completed" && changes.length > 0;
  return (
    <Disclosure
      className={part.parentToolCallId ? "tool nested" : "tool"}
      opens={showsItself || status === "failed"}
      summary={
        <>
          <Icon size={15} className="muted" />
          <span className="verb">{verb}</span>
          <code className="clip grow muted">{subject}</code>
          {changes.length > 0 && <DiffSize diffs={changes.map(({ diff }) => diff)} />}
          <Status part={part} />
        </>
      }
    >
      <ToolDetails description={description} />
      {approval && approval.status !== "pending" && (
        <small className="aside muted">
          Approval: {approval.status}
          {approval.decidedBy && ` by ${approval.decidedBy}`}
          {approval.reason && `. ${approval.reason}`}
        </small>
      )}
    </Disclosure>
  );
}

export function ToolDetails({ description }: { readonly description: ToolDescription }): ReactNode {
  const { subject, changes, output } = description;
  const cut = output.length > MAX_OUTPUT_LENGTH ? "…" : "";
  return (
    <>
      {changes.length === 0 && subject && <pre className="output subject">{subject}</pre>}
      {changes.map(({ path, movedTo, kind, diff }) => (
        <Diff
          key={path}
          path={path + (movedTo ? ` → ${movedTo}` : kind === "delete" ? " (deleted)" : "")}
          diff={diff}
        />
      ))}
      {output && <Output text={cut + output.slice(-MAX_OUTPUT_LENGTH)} />}
    </>
  );
}

function Status({ part: { status, approval } }: { readonly part: ToolPart }): ReactNode {
  if (approval?.status === "pending") return <Badge color="orange">waiting</Badge>;
  if (status === "running") return <Loader size={13} color="gray" aria-label="running" />;
  return status !== "completed" && <Badge color={status === "failed" ? "red" : "gray"}>{status}</Badge>;
}
