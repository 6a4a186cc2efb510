import { Drawer } from "@mantine/core";
import { useDisclosure, useHotkeys, useMediaQuery, useWindowEvent } from "@mantine/hooks";
import type { ReactNode } from "react";
import { AccountsPage } from "../pages/accounts.tsx";
import { DecisionsPage } from "../pages/decisions.tsx";
import { HomePage } from "../pages/home.tsx";
import { NewAgentDialog } from "../pages/new-agent.tsx";
import { WorkspacesPage } from "../pages/workspaces.tsx";
import { useRoute } from "../route.ts";
import { ThreadPage } from "../thread/thread-page.tsx";
import { OpenNavigation } from "../ui/page.tsx";
import { Sidebar } from "./sidebar.tsx";

export function Shell(): ReactNode {
  const route = useRoute();
  const isNarrow = useMediaQuery("(max-width: 48em)", false, { getInitialValueInEffect: false });
  const [isNavigating, navigation] = useDisclosure();
  const [isCreating, creation] = useDisclosure(false, { onOpen: navigation.close });
  useWindowEvent("hashchange", navigation.close);
  useHotkeys([["/", () => document.getElementById("prompt")?.focus(), { usePhysicalKeys: false }]]);

  const sidebar = <Sidebar route={route} onNewAgent={creation.open} />;
  return (
    <div className="shell">
      {isNarrow ? (
        <Drawer opened={isNavigating} onClose={navigation.close} size={290} padding={0} withCloseButton={false}>
          {sidebar}
        </Drawer>
      ) : (
        sidebar
      )}
      <OpenNavigation value={isNarrow ? navigation.open : undefined}>
        {route.page === "thread" && <ThreadPage key={route.id} id={route.id} />}
        {route.page === "home" && <HomePage onNewAgent={creation.open} />}
        {route.page === "decisions" && <DecisionsPage />}
        {route.page === "accounts" && <AccountsPage />}
        {route.page === "workspaces" && <WorkspacesPage />}
      </OpenNavigation>
      {isCreating && <NewAgentDialog onClose={creation.close} />}
    </div>
  );
}
