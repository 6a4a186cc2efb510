import { Alert, Button, JsonInput, NativeSelect, PasswordInput, Stack, Textarea, TextInput } from "@mantine/core";
import type { Input, RuntimeRecord } from "agent-drover/client";
import { type ReactNode, useState } from "react";
import { openThread } from "../route.ts";
import { useAction, useCredentials, useRuntimes, useService, useWorkspaces } from "../service.ts";
import { Dialog, type ReadField } from "../ui/dialog.tsx";
import { credentialName } from "./accounts.tsx";
import { newWorkspace, WorkspaceFields, workspaceName } from "./workspaces.tsx";

const APPROVALS = [
  { value: "ask", label: "Ask me" },
  { value: "allow", label: "Allow everything" },
  { value: "deny", label: "Deny everything" },
];

export function NewAgentDialog({ onClose }: { onClose(): void }): ReactNode {
  const { drover } = useService();
  const runtimes = useRuntimes();
  const [chosen, setChosen] = useState({ runtime: "", workspaceId: "", credentialId: "" });
  const runtime = runtimes.find(({ id }) => id === chosen.runtime) ?? runtimes[0];
  const workspaces = useWorkspaces().data ?? [];
  const credentials = (useCredentials().data ?? []).filter(
    ({ status, runtime: only }) => status === "ready" && (!only || only === runtime?.id),
  );
  const credentialId = credentials.find(({ id }) => id === chosen.credentialId)?.id;
  const choose = (name: keyof typeof chosen) => (event: { currentTarget: { value: string } }) =>
    setChosen({ ...chosen, [name]: event.currentTarget.value });

  async function create(field: ReadField): Promise<void> {
    const agent = await drover.createAgent({
      ...JSON.parse(field("settings") ?? "{}"),
      runtime: runtime?.id,
      metadata: { name: field("name") },
      ...(chosen.workspaceId ? { workspaceId: chosen.workspaceId } : { workspace: newWorkspace(field) }),
      ...(credentialId ? { credentialId } : { apiKey: field("apiKey") }),
      approvals: field("approvals") as Input<"createAgent">["approvals"],
      model: field("model"),
      baseUrl: field("baseUrl"),
      instructions: field("instructions"),
    });
    openThread(await agent.createThread());
  }

  const ownSettings = Object.keys(Object(runtime?.settings?.properties));
  return (
    <Dialog
      title="New agent"
      verb="Create"
      changes={["agents", "threads", "workspaces", "credentials"]}
      onSubmit={create}
      onClose={onClose}
    >
      <div className="pair">
        <NativeSelect
          label="Runtime"
          data-autofocus
          value={runtime?.id}
          onChange={choose("runtime")}
          data={runtimes.map(({ id, title }) => ({ value: id, label: title }))}
        />
        <TextInput name="name" label="Name" placeholder={runtime?.title} />
      </div>
      {runtime?.cli?.installed === false && <Install key={runtime.id} runtime={runtime} />}
      <div className="pair">
        <NativeSelect
          label="Workspace"
          onChange={choose("workspaceId")}
          data={[
            { value: "", label: "A new one" },
            ...workspaces.map((each) => ({ value: each.id, label: workspaceName(each) })),
          ]}
        />
        <NativeSelect name="approvals" label="Approvals" data={APPROVALS} />
      </div>
      {!chosen.workspaceId && <WorkspaceFields />}
      <NativeSelect
        label="Account"
        description="To use a subscription, sign in under Accounts first."
        value={credentialId ?? ""}
        onChange={choose("credentialId")}
        data={[
          { value: "", label: "A new API key" },
          ...credentials.map((each) => ({ value: each.id, label: credentialName(each) })),
        ]}
      />
      {!credentialId && (
        <PasswordInput name="apiKey" label="API key" autoComplete="off" required={runtime?.needsCredential} />
      )}
      <details className="more">
        <summary>More settings</summary>
        <Stack gap="sm" pt="sm">
          <TextInput name="model" label="Model" placeholder="The runtime's default" />
          <TextInput name="baseUrl" label="Base URL" placeholder="The vendor's own endpoint" />
          <Textarea name="instructions" label="Instructions" autosize minRows={2} />
          {ownSettings.length > 0 && (
            <JsonInput
              name="settings"
              label="The runtime's own settings, as JSON"
              description={ownSettings.join(", ")}
              validationError="This is not JSON."
              autosize
              minRows={2}
            />
          )}
        </Stack>
      </details>
    </Dialog>
  );
}

function Install({ runtime }: { readonly runtime: RuntimeRecord }): ReactNode {
  const { drover } = useService();
  const [run, isBusy] = useAction("runtimes");
  const [step, setStep] = useState(`${runtime.title} is not installed yet.`);
  async function install(): Promise<void> {
    const { id } = await drover.call("installRuntime", { id: runtime.id });
    for await (const { message, error } of drover.feed("followInstall", { id })) setStep(error?.message ?? message);
  }
  return (
    <Alert color="orange" p="xs">
      {step}{" "}
      <Button size="compact-xs" variant="default" loading={isBusy} onClick={() => run(install)}>
        Install
      </Button>
    </Alert>
  );
}
