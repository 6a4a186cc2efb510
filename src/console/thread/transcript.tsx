import { Alert, Button, CopyButton, Loader } from "@mantine/core";
import { type ChatMessage, describeUsage } from "agent-drover/client";
import { Check, Copy, GitFork } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { Approval } from "../parts/approval.tsx";
import { Part, Said } from "../parts/part.tsx";
import { Plan } from "../parts/plan.tsx";
import { Questions } from "../parts/questions.tsx";
import { IconButton } from "../ui/icon-button.tsx";

/** How many parts are in the page at first, and how many more each request for earlier ones brings. */
const WINDOW = 120;
/** A turn's prompt and footer weigh about as much as two parts. */
const TURN_WEIGHT = 2;

interface Props {
  readonly messages: readonly ChatMessage[];
  /** Absent where the runtime cannot fork from any turn. */
  readonly onFork?: (turnId: string) => void;
}

/** The end of a thread. What is not shown is not in the page, so its length costs nothing. */
export function Transcript({ messages, onFork }: Props): ReactNode {
  const [size, setSize] = useState(WINDOW);
  const turns: ReactNode[] = [];
  let room = size;
  for (const message of messages.toReversed()) {
    if (room <= 0) break;
    const from = Math.max(0, message.parts.length - room);
    turns.push(<Turn key={message.turnId} message={message} from={from} onFork={onFork} />);
    room -= message.parts.length + (from > 0 ? 0 : Math.min(TURN_WEIGHT, room - message.parts.length));
  }
  return (
    <>
      {(room < 0 || turns.length < messages.length) && (
        <Button variant="default" size="xs" mx="auto" onClick={() => setSize(size + WINDOW)}>
          Show earlier
        </Button>
      )}
      {turns.reverse()}
    </>
  );
}

type TurnProps = Pick<Props, "onFork"> & { readonly message: ChatMessage; readonly from: number };

const Turn = memo(function Turn({ message, from, onFork }: TurnProps): ReactNode {
  const { prompt, command, actor, parts, pending, plan, status, error } = message;
  const isRunning = status === "running";
  const said = command ? `/${command.name} ${command.args ?? ""}` : prompt;
  return (
    <article className="turn" aria-busy={isRunning && pending.length === 0}>
      {from === 0 && said && <Said text={said} note={actor} />}
      {parts.slice(from).map((part, index) => (
        <Part key={from + index} part={part} isLive={isRunning && from + index === parts.length - 1} />
      ))}
      {plan && plan.length > 0 && <Plan steps={plan} opens={isRunning} />}
      {pending.map((card) =>
        card.type === "tool_approval_request" ? (
          <Approval key={card.decisionId} id={card.decisionId} call={card} />
        ) : (
          <Questions key={card.decisionId} id={card.decisionId} card={card} />
        ),
      )}
      {error && (
        <Alert color="red" title={`The turn failed (${error.code})`}>
          {error.message}
        </Alert>
      )}
      {isRunning ? (
        pending.length === 0 && <Activity message={message} />
      ) : (
        <Footer message={message} onFork={onFork} />
      )}
    </article>
  );
});

function Activity({ message: { kind, activity } }: { readonly message: ChatMessage }): ReactNode {
  const doing = activity ?? (kind === "compaction" ? "compacting" : "working");
  return (
    <p className="turn-foot muted">
      <Loader type="dots" size={18} color="gray" /> <span className="sentence">{doing.replaceAll("_", " ")}</span>
    </p>
  );
}

function Footer({ message, onFork }: Omit<TurnProps, "from">): ReactNode {
  const { turnId, kind, status, stopReason, usage, parts, startedAt, endedAt = startedAt } = message;
  const answer = parts.findLast((part) => part.type === "text")?.text;
  const facts = [
    kind === "compaction" && status === "completed" && "Context compacted",
    kind === "agent" && "Begun by the agent",
    status === "interrupted" && "Stopped",
    status === "completed" && stopReason !== "end_turn" && `Ended early: ${stopReason?.replace("_", " ")}`,
    `${((Date.parse(endedAt) - Date.parse(startedAt)) / 1000).toFixed(1)} s`,
    usage && usage.inputTokens > 0 && describeUsage(usage),
  ];
  return (
    <div className="turn-foot muted">
      <span>{facts.filter(Boolean).join(" · ")}</span>
      {answer && (
        <CopyButton value={answer}>
          {({ copied, copy }) => (
            <IconButton label="Copy the answer" icon={copied ? Check : Copy} size={24} onClick={copy} />
          )}
        </CopyButton>
      )}
      {onFork && <IconButton label="Fork from here" icon={GitFork} size={24} onClick={() => onFork(turnId)} />}
    </div>
  );
}
