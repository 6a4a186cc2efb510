import { PARTS, workspaceSuite } from "./suite/index.ts";

workspaceSuite(
  "host",
  { backend: "host" },
  { parts: [PARTS.processesAndFiles, PARTS.lifetime, PARTS.filesAndCommands, PARTS.changes] },
);
