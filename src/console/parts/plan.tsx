import type { ChatMessage } from "agent-drover/client";
import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { Disclosure } from "./disclosure.tsx";

const MARKS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck };

export function Plan({
  steps,
  opens,
}: {
  readonly steps: NonNullable<ChatMessage["plan"]>;
  readonly opens: boolean;
}): ReactNode {
  const done = steps.filter(({ status }) => status === "completed").length;
  return (
    <Disclosure
      className="tool"
      opens={opens}
      summary={
        <>
          <ListChecks size={15} className="muted" />
          <span className="verb">Plan</span>
          <span className="grow muted">
            {done} of {steps.length} done
          </span>
        </>
      }
    >
      <ol className="plan">
        {steps.map(({ text, status }, index) => {
          const Mark = MARKS[status];
          return (
            <li key={index} className={status}>
              <Mark size={15} role="img" aria-label={status.replace("_", " ")} /> {text}
            </li>
          );
        })}
      </ol>
    </Disclosure>
  );
}
