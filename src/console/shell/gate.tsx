import { Button, Center, Paper, PasswordInput, Stack, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { connect, type Drover, DroverError, hasCode } from "agent-drover/client";
import { type ReactNode, useMemo, useState } from "react";
import { SWRConfig } from "swr";
import { Service } from "../service.ts";
import { Brand } from "../ui/brand.tsx";

const TOKEN_KEY = "drover-token";

/** Shows its children once there is a token. The token lasts as long as the tab. */
export function Gate({ children }: { readonly children: ReactNode }): ReactNode {
  const [token, setToken] = useState(takeToken);
  const [problem, setProblem] = useState<string>();
  useWindowEvent("hashchange", () => setToken(takeToken()));

  const service = useMemo(() => {
    const leave = (): void => {
      sessionStorage.removeItem(TOKEN_KEY);
      setToken(undefined);
    };
    return token ? { drover: connectWith(token), leave } : undefined;
  }, [token]);

  function enter(given: string): void {
    sessionStorage.setItem(TOKEN_KEY, given);
    setProblem(undefined);
    setToken(given);
  }

  if (!service) return <TokenForm problem={problem} onEnter={enter} />;
  const onError = (error: unknown): void => {
    if (!hasCode(error, "unauthorized")) return;
    setProblem(error.message);
    service.leave();
  };
  const shouldRetryOnError = (error: unknown): boolean =>
    !(error instanceof DroverError) || error.code === "service_unreachable";
  return (
    <Service value={service}>
      <SWRConfig
        key={token}
        value={{ provider: () => new Map(), onError, shouldRetryOnError, revalidateOnFocus: false }}
      >
        {children}
      </SWRConfig>
    </Service>
  );
}

function TokenForm({ problem, onEnter }: { readonly problem?: string; onEnter(token: string): void }): ReactNode {
  return (
    <Center component="main" h="100dvh" p="md" className="backdrop">
      <Paper withBorder shadow="sm" p="xl" w={400}>
        <form action={(form) => onEnter(String(form.get("token")).trim())}>
          <Stack>
            <Brand />
            <PasswordInput name="token" label="API token" pattern="\s*[!-~]+\s*" required autoFocus error={problem} />
            <Text size="sm" className="muted">
              It is DROVER_TOKEN, or the file <code>token</code> in the data directory.
            </Text>
            <Button type="submit">Open the console</Button>
          </Stack>
        </form>
      </Paper>
    </Center>
  );
}

/** Moves a token from the address, where it would be seen and kept in the history, to the tab's storage. */
function takeToken(): string | undefined {
  if (location.hash.startsWith("#token=")) {
    const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
    sessionStorage.setItem(TOKEN_KEY, given ?? "");
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem(TOKEN_KEY) || undefined;
}

function connectWith(token: string): Drover {
  // Relative to the page, so that the service can stand under a proxy's path.
  return connect({ url: new URL(".", location.href).href, token, retryMs: 10_000 });
}
