import { Badge, Button, Modal, NativeSelect, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { Input, Workspace } from "agent-drover/client";
import { Box, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Files } from "../panel/files.tsx";
import { nameOf, useService, useWorkspaces } from "../service.ts";
import { DeleteButton, Dialog, type ReadField } from "../ui/dialog.tsx";
import { Page, QueryStatus } from "../ui/page.tsx";
import { Tile } from "../ui/tile.tsx";

export function WorkspacesPage(): ReactNode {
  const { drover } = useService();
  const query = useWorkspaces();
  const [isCreating, creation] = useDisclosure();
  return (
    <Page
      title="Workspaces"
      subtitle="A container and its lasting files"
      actions={
        <Button size="xs" leftSection={<Plus size={14} />} onClick={creation.open}>
          Create a workspace
        </Button>
      }
    >
      <QueryStatus query={query} empty={query.data?.length === 0 && "No workspaces yet."} />
      {query.data?.toReversed().map((workspace) => (
        <WorkspaceTile key={workspace.id} workspace={workspace} />
      ))}
      {isCreating && (
        <Dialog
          title="New workspace"
          verb="Create"
          changes={["workspaces"]}
          onClose={creation.close}
          onSubmit={(field) => drover.createWorkspace({ ...newWorkspace(field), metadata: { name: field("name") } })}
        >
          <TextInput name="name" label="Name" data-autofocus />
          <WorkspaceFields />
        </Dialog>
      )}
    </Page>
  );
}

export function WorkspaceFields(): ReactNode {
  return (
    <>
      <TextInput
        name="directory"
        label="Directory"
        description="A project on the server. The agent changes its files in place."
        placeholder="Leave empty for an empty workspace"
      />
      <NativeSelect
        name="network"
        label="Network"
        data={[
          { value: "", label: "Closed" },
          { value: "public", label: "Any public address" },
        ]}
      />
    </>
  );
}

export function newWorkspace(field: ReadField): Input<"createWorkspace"> {
  return { directory: field("directory"), network: field("network") ? "public" : undefined };
}

export function workspaceName(workspace: Workspace): string {
  return nameOf(workspace) ?? workspace.directory ?? workspace.id;
}

function WorkspaceTile({ workspace }: { readonly workspace: Workspace }): ReactNode {
  const [isBrowsing, browsing] = useDisclosure();
  const { id, backend, directory, network = "none", status } = workspace;
  return (
    <Tile
      icon={Box}
      title={workspaceName(workspace)}
      detail={[backend, `network: ${network}`, nameOf(workspace) && (directory ?? id)].filter(Boolean).join(" · ")}
      actions={
        <>
          <Badge color={status === "running" ? undefined : "gray"}>{status}</Badge>
          <Button size="xs" variant="default" onClick={browsing.open}>
            Files
          </Button>
          <DeleteButton what="the workspace" changes={["workspaces", "agents"]} onSubmit={() => workspace.delete()}>
            {directory ? `${directory} stays as it is.` : "Its files go with it."} Its threads stay readable.
          </DeleteButton>
        </>
      }
    >
      <Modal opened={isBrowsing} onClose={browsing.close} title={workspaceName(workspace)} size="xl">
        <Files workspace={workspace} />
      </Modal>
    </Tile>
  );
}
