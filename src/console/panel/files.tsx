import { Anchor, Breadcrumbs, Button, Group, Stack } from "@mantine/core";
import type { Workspace } from "agent-drover/client";
import { Download, File, Folder, Link } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction, useQuery } from "../service.ts";
import { IconButton } from "../ui/icon-button.tsx";
import { QueryStatus } from "../ui/page.tsx";
import { download } from "./download.ts";

const MAX_SHOWN_BYTES = 512 * 1024;
const PAGE = 300;
const ICONS = { directory: Folder, file: File, link: Link, other: File };

type Entry = Awaited<ReturnType<Workspace["listFiles"]>>[number];

export function Files({ workspace }: { readonly workspace: Workspace }): ReactNode {
  const [trail, setTrail] = useState<readonly Entry[]>([]);
  const [run] = useAction();
  const path = [".", ...trail.map(({ name }) => name)].join("/");
  const last = trail.at(-1);
  const file = last?.kind === "directory" ? undefined : last;
  return (
    <Stack gap="xs">
      <Group wrap="nowrap" mih={30}>
        <Breadcrumbs separatorMargin={6} className="grow">
          {["Project", ...trail.map(({ name }) => name)].map((name, depth) => (
            <Anchor key={depth} component="button" size="sm" onClick={() => setTrail(trail.slice(0, depth))}>
              {name}
            </Anchor>
          ))}
        </Breadcrumbs>
        {file && (
          <IconButton
            label="Download"
            icon={Download}
            onClick={() => run(async () => download(file.name, await workspace.readFile(path)))}
          />
        )}
      </Group>
      {file ? (
        <Content workspace={workspace} path={path} size={file.size} />
      ) : (
        <Listing key={path} workspace={workspace} path={path} onOpen={(entry) => setTrail([...trail, entry])} />
      )}
    </Stack>
  );
}

interface Place {
  readonly workspace: Workspace;
  readonly path: string;
}

function Listing({ workspace, path, onOpen }: Place & { onOpen(entry: Entry): void }): ReactNode {
  const [size, setSize] = useState(PAGE);
  const query = useQuery(["files", workspace.id, path], () => workspace.listFiles(path));
  const rank = ({ kind }: Entry): number => (kind === "directory" ? 0 : 1);
  const entries = query.data?.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)) ?? [];
  return (
    <div>
      <QueryStatus query={query} empty={entries.length === 0 && "This directory is empty."} />
      {entries.slice(0, size).map((entry) => {
        const Icon = ICONS[entry.kind];
        return (
          <button type="button" className="link" key={entry.name} onClick={() => onOpen(entry)}>
            <Icon size={15} className="muted" />
            <span className="clip grow">{entry.name}</span>
            {entry.kind === "file" && <small className="muted">{sizeOf(entry.size)}</small>}
          </button>
        );
      })}
      {entries.length > size && (
        <Button variant="subtle" size="xs" fullWidth onClick={() => setSize(size + PAGE)}>
          More files
        </Button>
      )}
    </div>
  );
}

function Content({ workspace, path, size }: Place & { readonly size: number }): ReactNode {
  const fits = size <= MAX_SHOWN_BYTES;
  const query = useQuery(fits ? ["files", workspace.id, path, "text"] : undefined, () => workspace.readText(path));
  if (query.data && !query.data.includes("\0")) return <pre className="output whole">{query.data}</pre>;
  const why =
    size === 0 ? "This file is empty." : `This file is ${fits ? "not text" : "too large to show"}. Download it.`;
  return <QueryStatus query={query} empty={why} />;
}

function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
