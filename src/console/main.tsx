import "./policy.ts";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { createRoot } from "react-dom/client";
import { NONCE } from "./policy.ts";
import { Gate } from "./shell/gate.tsx";
import { Shell } from "./shell/shell.tsx";
import { theme } from "./theme.ts";

createRoot(document.getElementById("root") as HTMLElement).render(
  <MantineProvider theme={theme} defaultColorScheme="auto" getStyleNonce={() => NONCE}>
    <Notifications position="top-center" />
    <Gate>
      <Shell />
    </Gate>
  </MantineProvider>,
);
