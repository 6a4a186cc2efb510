import { PARTS, workspaceSuite } from "../workspace/suite/index.ts";
import { kubernetes, ON_CLUSTER, useCluster } from "./support.ts";

useCluster();

// A pod is never given a directory of the user's.
const parts = Object.values(PARTS).filter((part) => part !== PARTS.gitProtection);
workspaceSuite("kubernetes", ON_CLUSTER, { parts, kubernetes });
