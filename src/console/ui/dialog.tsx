import { Button, Group, Modal, Stack } from "@mantine/core";
import { Trash2 } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { useAction } from "../service.ts";
import { IconButton } from "./icon-button.tsx";

/** A field's text, or nothing if it was left empty. */
export type ReadField = (name: string) => string | undefined;

export interface DialogProps {
  readonly title: string;
  readonly verb: string;
  readonly isDestructive?: boolean;
  /** The queries that it makes stale. */
  readonly changes: readonly string[];
  readonly children: ReactNode;
  onSubmit(field: ReadField): Promise<unknown>;
  onClose(): void;
}

/** A form that stays open, with what was typed, until it has succeeded. */
export function Dialog({ title, verb, isDestructive, changes, children, onSubmit, onClose }: DialogProps): ReactNode {
  const [run, isBusy] = useAction(...changes);
  async function submit(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    if (await run(() => onSubmit((name) => String(form.get(name) ?? "").trim() || undefined))) onClose();
  }
  return (
    <Modal opened title={title} onClose={onClose} size={520}>
      <form onSubmit={submit}>
        <Stack gap="sm">
          {children}
          <Group justify="end" gap="xs" mt="xs">
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" loading={isBusy} color={isDestructive ? "red" : undefined}>
              {verb}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

type DeleteProps = Pick<DialogProps, "changes" | "children" | "onSubmit"> & { readonly what: string };

export function DeleteButton({ what, ...dialog }: DeleteProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <IconButton label={`Delete ${what}`} icon={Trash2} onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title={`Delete ${what}?`} verb="Delete" isDestructive onClose={() => setOpen(false)} {...dialog} />
      )}
    </>
  );
}
