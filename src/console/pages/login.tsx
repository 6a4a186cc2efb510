import { Button, Group, Loader, Stack, TextInput } from "@mantine/core";
import type { Credential, Login } from "agent-drover/client";
import { type ReactNode, useEffect } from "react";
import { useSWRConfig } from "swr";
import { POLL_MS, useAction, useQuery } from "../service.ts";
import { OutsideLink } from "../ui/link.tsx";

/** What the person must do to sign in. It goes away when the vendor has answered. */
export function PendingLogin({
  credential,
  login,
}: {
  readonly credential: Credential;
  readonly login: Login;
}): ReactNode {
  const { mutate } = useSWRConfig();
  const [run, isBusy] = useAction("credentials");
  const { id } = credential;
  const status = useQuery(
    ["login", id, login.verificationUrl, login.userCode],
    (drover) => drover.call("getLogin", { id }),
    POLL_MS,
  ).data?.status;
  useEffect(() => {
    if (status && status !== "pending") void mutate(["credentials"]);
  }, [status, mutate]);

  return (
    <Stack gap="sm" className="login">
      <span>
        Open <OutsideLink href={login.verificationUrl}>{login.verificationUrl}</OutsideLink>
        {login.needsCode ? " and paste the code that it shows." : login.userCode && " and confirm this code:"}
      </span>
      {login.userCode && <code className="user-code">{login.userCode}</code>}
      <form action={(form) => void run(() => credential.submitCode(String(form.get("code"))))}>
        <Group gap="xs">
          {login.needsCode ? (
            <>
              <TextInput size="xs" flex={1} name="code" aria-label="Code" required autoComplete="off" />
              <Button size="xs" type="submit" loading={isBusy}>
                Send the code
              </Button>
            </>
          ) : (
            <Loader size={14} color="gray" aria-label="Waiting" />
          )}
          <Button size="xs" variant="default" onClick={() => run(() => credential.cancelLogin())}>
            Cancel
          </Button>
        </Group>
      </form>
    </Stack>
  );
}
