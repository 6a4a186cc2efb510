import { Badge } from "@mantine/core";
import type { Thread } from "agent-drover/client";
import { Pause, Play, Target, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, useQuery } from "../service.ts";
import { IconButton } from "../ui/icon-button.tsx";

export function GoalBar({ thread }: { readonly thread: Thread }): ReactNode {
  const goal = useQuery(["goal", thread.id], () => thread.goal()).data;
  const [run] = useAction("goal");
  if (!goal) return null;
  return (
    <section className="goal" aria-label="Goal">
      <Target size={15} className="muted" />
      <span className="clip grow">{goal.objective}</span>
      <Badge color={goal.status === "active" ? undefined : "gray"}>{goal.status.replace("_", " ")}</Badge>
      {goal.status === "active" ? (
        <IconButton label="Pause the goal" icon={Pause} onClick={() => run(() => thread.controlGoal("pause"))} />
      ) : (
        goal.status !== "complete" && (
          <IconButton label="Resume the goal" icon={Play} onClick={() => run(() => thread.command("goal", "resume"))} />
        )
      )}
      <IconButton label="Clear the goal" icon={X} onClick={() => run(() => thread.controlGoal("clear"))} />
    </section>
  );
}
