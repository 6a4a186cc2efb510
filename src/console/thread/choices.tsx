import { Button, Menu, Text } from "@mantine/core";
import type { Agent, Controls, Thread } from "agent-drover/client";
import { Check, ChevronDown, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, useQuery, useRuntimes } from "../service.ts";

interface Props {
  readonly thread: Thread;
  readonly agent?: Agent;
  readonly controls?: Controls;
}

/** The model, effort and modes of the thread's next turn. */
export function Choices({ thread, agent, controls }: Props): ReactNode {
  const [run] = useAction("thread", "controls");
  const update = (patch: Parameters<Thread["update"]>[0]): Promise<boolean> => run(() => thread.update(patch));
  const hasCatalog = useRuntimes().some(
    ({ id, capabilities }) => id === agent?.runtime && capabilities.includes("models"),
  );
  const catalog = useQuery(hasCatalog ? ["models", agent?.id] : undefined, async () => agent?.models()).data;

  const modelId = thread.model ?? catalog?.model;
  const model = catalog?.models.find(({ id, resolvedId }) => id === modelId || resolvedId === modelId);
  const modes = controls?.permissionModes.filter(({ id }) => !model?.unavailablePermissionModes?.includes(id));
  return (
    <>
      <Choice
        label="Model"
        options={catalog?.models}
        value={model?.id ?? modelId}
        onChange={(id) => update({ model: id, effort: null })}
      />
      <Choice
        label="Effort"
        options={model?.efforts}
        value={thread.effort ?? agent?.effort ?? model?.defaultEffort}
        onChange={(effort) => update({ effort })}
      />
      <Choice
        label="Mode"
        options={modes}
        value={controls?.permissionMode}
        onChange={(permissionMode) => update({ permissionMode })}
      />
      {controls?.capabilities.planMode && (
        <Button
          size="compact-sm"
          className="choice"
          variant={controls.planMode ? "light" : "subtle"}
          color={controls.planMode ? undefined : "gray"}
          leftSection={<ListChecks size={14} />}
          aria-pressed={controls.planMode}
          onClick={() => update({ planMode: !controls.planMode })}
        >
          Plan
        </Button>
      )}
    </>
  );
}

interface ChoiceProps {
  readonly label: string;
  readonly options?: readonly { id: string; name: string; description?: string; warning?: boolean }[];
  readonly value?: string;
  onChange(id: string): void;
}

function Choice({ label, options = [], value, onChange }: ChoiceProps): ReactNode {
  if (options.length === 0) return null;
  const chosen = options.find(({ id }) => id === value);
  const shown = chosen?.name ?? value ?? label;
  return (
    <Menu position="top-start" shadow="md" width={300}>
      <Menu.Target>
        <Button
          size="compact-sm"
          className="choice"
          variant="subtle"
          color={chosen?.warning ? "orange" : "gray"}
          rightSection={<ChevronDown size={13} />}
          aria-label={`${label}: ${shown}`}
        >
          {shown}
        </Button>
      </Menu.Target>
      <Menu.Dropdown className="choices">
        <Menu.Label>{label}</Menu.Label>
        {options.map(({ id, name, description }) => (
          <Menu.Item key={id} rightSection={id === value && <Check size={15} />} onClick={() => onChange(id)}>
            {name}
            <Text size="xs" className="muted">
              {description}
            </Text>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
