import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";

export function Brand(): ReactNode {
  return (
    <Group gap={10}>
      <img src="console/icon.svg" width={24} height={24} alt="" />
      <Text fw={650} lts={-0.2}>
        Drover
      </Text>
    </Group>
  );
}
