import { Group, Paper, Stack, ThemeIcon } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly detail: string;
  readonly actions: ReactNode;
  readonly children?: ReactNode;
}

/** One resource in a list. */
export function Tile({ icon: Icon, title, detail, actions, children }: Props): ReactNode {
  return (
    <Paper component="section" aria-label={title} withBorder p="md">
      <Stack gap="sm">
        <Group gap="sm">
          <ThemeIcon variant="light" size={36}>
            <Icon size={18} />
          </ThemeIcon>
          <div className="grow tile-name">
            <strong className="clip">{title}</strong>
            <small className="clip muted">{detail}</small>
          </div>
          <Group gap={6}>{actions}</Group>
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}
