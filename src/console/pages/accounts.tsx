import { Alert, Badge, Button, NativeSelect, PasswordInput, Progress, TextInput } from "@mantine/core";
import { type Credential, describeQuotaWindow } from "agent-drover/client";
import { KeyRound, UserRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { nameOf, useAction, useCredentials, useQuery, useRuntimes, useService } from "../service.ts";
import { DeleteButton, Dialog, type ReadField } from "../ui/dialog.tsx";
import { Page, QueryStatus } from "../ui/page.tsx";
import { Tile } from "../ui/tile.tsx";
import { PendingLogin } from "./login.tsx";

export function AccountsPage(): ReactNode {
  const { drover } = useService();
  const query = useCredentials();
  const runtimes = useRuntimes().filter(({ capabilities }) => capabilities.includes("login"));
  const [adding, setAdding] = useState<"key" | "sign-in">();
  const create = (field: ReadField): Promise<Credential> =>
    drover.createCredential({ runtime: field("runtime"), apiKey: field("apiKey"), metadata: { name: field("name") } });
  return (
    <Page
      title="Accounts"
      subtitle="Keys and sign-ins that agents share"
      actions={
        <>
          <Button size="xs" variant="default" onClick={() => setAdding("key")}>
            Add a key
          </Button>
          <Button size="xs" onClick={() => setAdding("sign-in")}>
            Sign in
          </Button>
        </>
      }
    >
      <QueryStatus query={query} empty={query.data?.length === 0 && "No accounts yet."} />
      {query.data?.toReversed().map((credential) => (
        <CredentialTile key={credential.id} credential={credential} />
      ))}
      {adding && (
        <Dialog
          title={adding === "key" ? "Add an API key" : "Sign in"}
          verb="Continue"
          changes={["credentials"]}
          onSubmit={create}
          onClose={() => setAdding(undefined)}
        >
          {adding === "key" ? (
            <PasswordInput name="apiKey" label="API key" autoComplete="off" required data-autofocus />
          ) : (
            <NativeSelect
              name="runtime"
              label="Runtime"
              data-autofocus
              data={runtimes.map(({ id, title }) => ({ value: id, label: title }))}
            />
          )}
          <TextInput name="name" label="Name" />
        </Dialog>
      )}
    </Page>
  );
}

export function credentialName(credential: Credential): string {
  const kind = credential.kind === "api_key" ? "API key" : `${credential.runtime} sign-in`;
  return nameOf(credential) ?? credential.externalId ?? `${kind} ${credential.id.slice(-4)}`;
}

function CredentialTile({ credential }: { readonly credential: Credential }): ReactNode {
  const { id, kind, runtime, status, login } = credential;
  const [run, isBusy] = useAction("credentials");
  const offers = useRuntimes().find((each) => each.id === runtime)?.capabilities ?? [];
  const isSignedIn = kind === "sign_in" && status === "ready";
  const ask = (name: "account" | "quota"): unknown[] | undefined =>
    isSignedIn && offers.includes(name) && login?.status !== "pending" ? [name, id] : undefined;
  const account = useQuery(ask("account"), () => credential.account());
  const quota = useQuery(ask("quota"), () => credential.quota());
  const problem = account.error ?? quota.error;
  return (
    <Tile
      icon={kind === "api_key" ? KeyRound : UserRound}
      title={credentialName(credential)}
      detail={[account.data?.email, account.data?.plan, runtime, id].filter(Boolean).join(" · ")}
      actions={
        <>
          <Badge color={status === "ready" ? undefined : "orange"}>{status.replace("_", " ")}</Badge>
          {kind === "sign_in" && login?.status !== "pending" && (
            <Button
              size="xs"
              variant="default"
              loading={isBusy}
              onClick={() => run(() => (isSignedIn ? credential.signOut() : credential.startLogin()))}
            >
              {isSignedIn ? "Sign out" : "Sign in again"}
            </Button>
          )}
          <DeleteButton what="the account" changes={["credentials"]} onSubmit={() => credential.delete()}>
            Agents that use it will need another.
          </DeleteButton>
        </>
      }
    >
      {login?.status === "pending" && <PendingLogin credential={credential} login={login} />}
      {login?.error && <Alert color="red">{login.error}</Alert>}
      {problem && <small className="muted">{problem.message}</small>}
      {quota.data?.windows.map((window) => (
        <div key={describeQuotaWindow(window)}>
          <Progress
            size="sm"
            mb={4}
            aria-label="Quota"
            value={window.usedPercent}
            color={window.usedPercent >= 90 ? "red" : undefined}
          />
          <small className="muted">{describeQuotaWindow(window)}</small>
        </div>
      ))}
    </Tile>
  );
}
