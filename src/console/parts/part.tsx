import { answerLabels, type ChatPart, type QuestionCard } from "agent-drover/client";
import { Brain, Info, MessageCircleQuestion } from "lucide-react";
import { memo, type ReactNode } from "react";
import { Output } from "./code.tsx";
import { Disclosure } from "./disclosure.tsx";
import { Markdown } from "./markdown.tsx";
import { ToolCall } from "./tool.tsx";

interface Props {
  readonly part: ChatPart;
  /** It is the last part of a running turn. */
  readonly isLive: boolean;
}

export const Part = memo(function Part({ part, isLive }: Props): ReactNode {
  switch (part.type) {
    case "text":
      return <Markdown text={part.text} />;
    case "reasoning":
      return (
        <Disclosure
          className="reasoning muted"
          opens={isLive}
          summary={
            <>
              <Brain size={15} /> Reasoning
            </>
          }
        >
          <Markdown text={part.text} />
        </Disclosure>
      );
    case "command-output":
      return <Output text={part.text} />;
    case "tool":
      return <ToolCall part={part} />;
    case "question":
      return part.card.status !== "pending" && <SettledQuestion card={part.card} />;
    case "steer":
      return (
        <Said text={part.text} note={part.returnedBecause ? `Not delivered: ${part.returnedBecause}` : part.actor} />
      );
    case "notice":
      return (
        <p className="notice muted">
          <Info size={15} /> {part.message}
        </p>
      );
  }
});

/** What a person said. */
export function Said({ text, note }: { readonly text: string; readonly note?: ReactNode }): ReactNode {
  return (
    <div className="said">
      <p className="verbatim">{text}</p>
      {note && <small className="muted">{note}</small>}
    </div>
  );
}

function SettledQuestion({ card }: { readonly card: QuestionCard }): ReactNode {
  const answers = card.questions.map((question) => {
    const answer = card.answers?.find(({ questionId }) => questionId === question.id);
    return {
      ...question,
      answer: answerLabels(question, answer).join(", ") || (card.answers ? "skipped" : card.status),
    };
  });
  return (
    <Disclosure
      className="tool"
      opens={false}
      summary={
        <>
          <MessageCircleQuestion size={15} className="muted" />
          <span className="verb">Ask</span>
          <span className="clip grow muted">{answers.map(({ text, answer }) => `${text} ${answer}`).join(" · ")}</span>
        </>
      }
    >
      <div className="aside">
        {card.message && <Markdown text={card.message} />}
        {answers.map(({ id, text, answer }) => (
          <p key={id}>
            {text} <strong>{answer}</strong>
          </p>
        ))}
      </div>
    </Disclosure>
  );
}
