import { Tabs } from "@mantine/core";
import type { StoredEvent } from "agent-drover/client";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useQuery } from "../service.ts";
import { IconButton } from "../ui/icon-button.tsx";
import { QueryStatus } from "../ui/page.tsx";
import { Changes } from "./changes.tsx";
import { Events } from "./events.tsx";
import { Files } from "./files.tsx";

interface Props {
  readonly workspaceId?: string;
  readonly events: readonly StoredEvent[];
  onClose(): void;
}

export function Panel({ workspaceId, events, onClose }: Props): ReactNode {
  const query = useQuery(workspaceId ? ["workspace", workspaceId] : undefined, (drover) =>
    drover.getWorkspace(String(workspaceId)),
  );
  const missing = <QueryStatus query={query} empty="This token does not reach the workspace." />;
  return (
    <Tabs component="aside" className="panel" defaultValue="changes" keepMounted={false}>
      <div className="header">
        <Tabs.List className="grow">
          <Tabs.Tab value="changes">Changes</Tabs.Tab>
          <Tabs.Tab value="files">Files</Tabs.Tab>
          <Tabs.Tab value="events">Events</Tabs.Tab>
        </Tabs.List>
        <IconButton label="Close the panel" icon={X} onClick={onClose} />
      </div>
      <div className="scroller">
        <Tabs.Panel value="changes">{query.data ? <Changes workspace={query.data} /> : missing}</Tabs.Panel>
        <Tabs.Panel value="files">{query.data ? <Files workspace={query.data} /> : missing}</Tabs.Panel>
        <Tabs.Panel value="events">
          <Events events={events} />
        </Tabs.Panel>
      </div>
    </Tabs>
  );
}
