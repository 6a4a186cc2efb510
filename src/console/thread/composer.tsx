import { FileButton, Modal, Pill, Textarea, Tooltip } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import type { Agent, ChatMessage, Controls, Thread } from "agent-drover/client";
import { ArrowUp, Paperclip, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { Output } from "../parts/code.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { useAction, useService } from "../service.ts";
import { IconButton } from "../ui/icon-button.tsx";
import { attachedFields } from "./attach.ts";
import { Choices } from "./choices.tsx";

export interface SentSteer {
  readonly id: string;
  readonly text: string;
}

interface Props {
  readonly thread: Thread;
  readonly agent?: Agent;
  readonly controls?: Controls;
  readonly runningTurnId?: string;
  readonly context?: ChatMessage["context"];
  onSteer(steer: SentSteer): void;
}

export function Composer({ thread, agent, controls, runningTurnId, context, onSteer }: Props): ReactNode {
  const { drover } = useService();
  const [run] = useAction("queue");
  const [text, setText] = useSessionStorage({
    key: `draft-${thread.id}`,
    defaultValue: "",
    getInitialValueInEffect: false,
  });
  const [files, setFiles] = useState<readonly File[]>([]);
  const [reading, setReading] = useState<{ name: string; text?: string; data?: unknown }>();

  const [, name, args] = /^\/(\S*)\s*(.*)$/s.exec(text) ?? [];
  const commands = controls?.commands ?? [];
  const offered = /^\/\S*$/.test(text) ? commands.filter((command) => command.name.startsWith(name ?? "")) : [];
  const isEmpty = !text.trim() && files.length === 0;

  async function deliver(): Promise<void> {
    if (name && commands.some((command) => command.name === name)) {
      const outcome = await thread.command(name, args || undefined);
      if (outcome.kind === "read") setReading({ name, ...outcome });
      return;
    }
    const { steerId } = await thread.prompt(text, { whenBusy: "steer", ...(await attachedFields(files)) });
    if (steerId) onSteer({ id: steerId, text });
  }

  async function send(): Promise<void> {
    if (isEmpty) return;
    setText("");
    setFiles([]);
    if (await run(deliver)) return;
    setText((typedSince) => text + typedSince);
    setFiles(files);
  }

  const stop = (): unknown => runningTurnId && run(() => drover.call("interruptTurn", { id: runningTurnId }));

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || event.shiftKey) return;
    if (event.key === "Enter") void send();
    else if (event.key === "Escape") stop();
    else if (event.key === "Tab" && offered[0]) setText(`/${offered[0].name} `);
    else return;
    event.preventDefault();
  }

  function complete(command: string): void {
    setText(`/${command} `);
    document.getElementById("prompt")?.focus();
  }

  return (
    <div className="composer">
      {offered.length > 0 && (
        <div className="commands">
          {offered.map((command) => (
            <button type="button" className="link" key={command.name} onClick={() => complete(command.name)}>
              <strong>/{command.name}</strong>
              <span className="clip grow muted">
                {command.description} {command.inputHint && `(${command.inputHint})`}
              </span>
            </button>
          ))}
        </div>
      )}
      {files.length > 0 && (
        <Pill.Group px="sm" pt="xs">
          {files.map((file) => (
            <Pill
              key={file.name + file.lastModified}
              withRemoveButton
              onRemove={() => setFiles(files.filter((other) => other !== file))}
            >
              {file.name}
            </Pill>
          ))}
        </Pill.Group>
      )}
      <Textarea
        id="prompt"
        aria-label="Message"
        variant="unstyled"
        size="md"
        autosize
        autoFocus
        maxRows={10}
        placeholder={
          runningTurnId ? "Steer the agent, or press Esc to stop it" : "Message the agent, or type / for commands"
        }
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={({ clipboardData }) => setFiles([...files, ...clipboardData.files])}
      />
      <div className="composer-foot">
        <FileButton multiple onChange={(picked) => setFiles([...files, ...picked])}>
          {(props) => <IconButton label="Attach files" icon={Paperclip} {...props} />}
        </FileButton>
        <div className="grow composer-choices">
          <Choices thread={thread} agent={agent} controls={controls} />
        </div>
        {context?.maxTokens ? <ContextGauge used={context.usedTokens / context.maxTokens} /> : null}
        {runningTurnId && <IconButton label="Stop" icon={Square} variant="default" radius="xl" onClick={stop} />}
        <IconButton
          label="Send"
          icon={ArrowUp}
          variant="filled"
          color="brand"
          radius="xl"
          disabled={isEmpty}
          onClick={send}
        />
      </div>
      <Modal
        opened={reading !== undefined}
        title={`/${reading?.name ?? ""}`}
        size="lg"
        onClose={() => setReading(undefined)}
      >
        {reading?.text ? (
          <Markdown text={reading.text} />
        ) : (
          <Output text={JSON.stringify(reading?.data ?? null, null, 2)} />
        )}
      </Modal>
    </div>
  );
}

function ContextGauge({ used }: { readonly used: number }): ReactNode {
  return (
    <Tooltip label="How much of the model's context is used">
      <small className={used > 0.8 ? "gauge full" : "gauge muted"}>{Math.round(used * 100)}% full</small>
    </Tooltip>
  );
}
