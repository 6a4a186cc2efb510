import { Button, Group, Stack } from "@mantine/core";
import type { Workspace } from "agent-drover/client";
import { Download, RefreshCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Diff } from "../parts/code.tsx";
import { useAction, useQuery, useService } from "../service.ts";
import { IconButton } from "../ui/icon-button.tsx";
import { QueryStatus } from "../ui/page.tsx";
import { download } from "./download.ts";

const PAGE = 20;

/** All that has changed in the workspace since it began. */
export function Changes({ workspace }: { readonly workspace: Workspace }): ReactNode {
  const { drover } = useService();
  const [run] = useAction();
  const [size, setSize] = useState(PAGE);
  const query = useQuery(["changes", workspace.id], async () => filesOf(await workspace.diff()));
  const files = query.data ?? [];
  const save = async (): Promise<void> =>
    download("changes.patch", await drover.download("getWorkspaceDiff", { id: workspace.id }));
  return (
    <Stack gap="xs">
      <Group gap={2}>
        <span className="grow muted">
          {query.data && `${files.length} ${files.length === 1 ? "file" : "files"} changed`}
        </span>
        <IconButton label="Refresh" icon={RefreshCw} onClick={() => query.mutate()} />
        {files.length > 0 && <IconButton label="Download the patch" icon={Download} onClick={() => run(save)} />}
      </Group>
      <QueryStatus query={query} />
      {files.slice(0, size).map(({ path, diff }) => (
        <Diff key={path} path={path} diff={diff} />
      ))}
      {files.length > size && (
        <Button variant="subtle" size="xs" onClick={() => setSize(size + PAGE)}>
          More files
        </Button>
      )}
    </Stack>
  );
}

function filesOf(patch: string): { path: string; diff: string }[] {
  return patch
    .split(/(?:^|\n)diff --git /)
    .slice(1)
    .map((section) => {
      // The header names the path twice, as `a/PATH b/PATH`.
      const names = section.slice(0, section.indexOf("\n"));
      const hunks = section.indexOf("\n@@");
      const path = names.slice((names.length + 1) / 2).replace("b/", "");
      return { path, diff: hunks === -1 ? "" : section.slice(hunks + 1) };
    });
}
