import { ActionIcon, type ActionIconProps, Tooltip } from "@mantine/core";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = ActionIconProps & Omit<ComponentProps<"button">, "color"> & { label: string; icon: LucideIcon };

export function IconButton({ label, icon: Icon, ...rest }: Props): ReactNode {
  return (
    <Tooltip label={label} openDelay={400}>
      <ActionIcon aria-label={label} size={30} {...rest}>
        <Icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}
