import { Menu, TextInput } from "@mantine/core";
import type { Controls, Thread } from "agent-drover/client";
import { Ellipsis, GitFork, Minimize2, Pencil, SquarePen, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { openThread } from "../route.ts";
import { nameOf, useAction, useService } from "../service.ts";
import { Dialog } from "../ui/dialog.tsx";
import { IconButton } from "../ui/icon-button.tsx";

interface Props {
  readonly thread: Thread;
  readonly controls?: Controls;
  readonly isBusy: boolean;
}

export function ThreadMenu({ thread, controls, isBusy }: Props): ReactNode {
  const { drover } = useService();
  const [run] = useAction("threads");
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const close = (): void => setDialog(undefined);
  const { fork = "none", compaction = false } = controls?.capabilities ?? {};
  const begin = async (): Promise<void> => openThread(await drover.call("createThread", { agentId: thread.agentId }));
  return (
    <>
      <Menu position="bottom-end" shadow="md" width={220}>
        <Menu.Target>
          <IconButton label="Thread actions" icon={Ellipsis} />
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<SquarePen size={15} />} onClick={() => run(begin)}>
            New thread
          </Menu.Item>
          <Menu.Item
            leftSection={<GitFork size={15} />}
            disabled={fork === "none"}
            onClick={() => run(async () => openThread(await thread.fork()))}
          >
            Fork
          </Menu.Item>
          <Menu.Item
            leftSection={<Minimize2 size={15} />}
            disabled={!compaction || isBusy}
            onClick={() => run(() => thread.compact())}
          >
            Compact
          </Menu.Item>
          <Menu.Item leftSection={<Pencil size={15} />} onClick={() => setDialog("rename")}>
            Rename
          </Menu.Item>
          <Menu.Item leftSection={<Trash2 size={15} />} color="red" onClick={() => setDialog("delete")}>
            Delete
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {dialog === "rename" && (
        <Dialog
          title="Rename the thread"
          verb="Rename"
          changes={["thread", "threads"]}
          onClose={close}
          onSubmit={async (field) => {
            const { metadata } = await drover.getThread(thread.id);
            await thread.update({ metadata: { ...metadata, name: field("name") } });
          }}
        >
          <TextInput name="name" label="Name" defaultValue={nameOf(thread)} data-autofocus />
        </Dialog>
      )}
      {dialog === "delete" && (
        <Dialog
          title="Delete the thread?"
          verb="Delete"
          isDestructive
          changes={["threads", "decisions"]}
          onClose={close}
          onSubmit={() => thread.delete().then(() => location.replace("#/home"))}
        >
          Its turns and events go with it. The workspace's files stay.
        </Dialog>
      )}
    </>
  );
}
