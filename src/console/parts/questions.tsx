import { Button, Checkbox, Group, Input, PasswordInput, Radio, Stack, Textarea, TextInput } from "@mantine/core";
import type { Answer, Question, QuestionCard } from "agent-drover/client";
import { MessageCircleQuestion } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { useAction, useService } from "../service.ts";
import { OutsideLink } from "../ui/link.tsx";
import { Markdown } from "./markdown.tsx";

type Draft = Pick<Answer, "optionIds" | "text">;

const TITLES = { question: "A question", plan: "A plan", form: "A form", url: "A page to visit" };

interface Props {
  readonly id: string;
  readonly card: Pick<QuestionCard, "purpose" | "message" | "url" | "questions">;
}

export function Questions({ id, card }: Props): ReactNode {
  const { drover } = useService();
  const [run, isBusy] = useAction("decisions");
  const [drafts, setDrafts] = useState<Record<string, Draft>>({});

  function submit(event: FormEvent): void {
    event.preventDefault();
    const answers = card.questions.map(({ id: questionId }): Answer => {
      const draft = drafts[questionId];
      return draft?.optionIds?.length || draft?.text?.trim() ? { questionId, ...draft } : { questionId, skipped: true };
    });
    void run(() => drover.decide(id, { answers }));
  }

  return (
    <form className="card" aria-label="Question" onSubmit={submit}>
      <h3>
        <MessageCircleQuestion size={16} /> {TITLES[card.purpose]}
      </h3>
      <Stack className="aside" pb="sm">
        {card.message && <Markdown text={card.message} />}
        {card.url && <OutsideLink href={card.url}>{card.url}</OutsideLink>}
        {card.questions.map((question) => (
          <Field
            key={question.id}
            question={question}
            draft={drafts[question.id] ?? {}}
            onChange={(draft) => setDrafts({ ...drafts, [question.id]: draft })}
          />
        ))}
      </Stack>
      <Group gap="xs" className="card-foot">
        <Button size="xs" type="submit" disabled={isBusy}>
          Answer
        </Button>
        <Button
          size="xs"
          variant="default"
          disabled={isBusy}
          onClick={() => run(() => drover.decide(id, { approve: false }))}
        >
          Decline
        </Button>
      </Group>
    </form>
  );
}

interface FieldProps {
  readonly question: Question;
  readonly draft: Draft;
  onChange(draft: Draft): void;
}

/** Numbers and yes or no go as text, which the service reads and checks. */
function Field({ question, draft: { optionIds = [], text = "" }, onChange }: FieldProps): ReactNode {
  const { kind, options, required, secret, allowCustom } = question;
  const label = { label: question.text, required };
  const isMany = kind === "multi_select";
  const typed = {
    value: text,
    onChange: ({ currentTarget }: { currentTarget: { value: string } }): void =>
      onChange({ text: currentTarget.value, ...(isMany && { optionIds }) }),
  };
  if (kind === "boolean") {
    return (
      <Radio.Group {...label} value={text} onChange={(value) => onChange({ text: value })}>
        <Group mt={6}>
          <Radio value="yes" label="Yes" />
          <Radio value="no" label="No" />
        </Group>
      </Radio.Group>
    );
  }
  if (!options) {
    if (secret) return <PasswordInput {...label} {...typed} autoComplete="off" />;
    return kind === "number" ? (
      <TextInput {...label} {...typed} inputMode="decimal" />
    ) : (
      <Textarea {...label} {...typed} autosize />
    );
  }
  const Choice = isMany ? Checkbox : Radio;
  const choices = (
    <Stack gap="xs" mt={6}>
      {options.map(({ id, label: name, description }) => (
        <Choice key={id} value={id} label={name} description={description} />
      ))}
      {allowCustom && <Input {...typed} size="xs" aria-label="Something else" placeholder="Something else" />}
    </Stack>
  );
  return isMany ? (
    <Checkbox.Group {...label} value={optionIds} onChange={(ids) => onChange({ optionIds: ids, text })}>
      {choices}
    </Checkbox.Group>
  ) : (
    <Radio.Group {...label} value={optionIds[0] ?? ""} onChange={(id) => onChange({ optionIds: [id] })}>
      {choices}
    </Radio.Group>
  );
}
