import { imagesAndReaping } from "./docker-images.ts";
import { hasEngine, leaveOut, TEST_IMAGE, usePodman } from "./engine.ts";
import { workspaceSuite } from "./suite/index.ts";

if (hasEngine) {
  usePodman();
  workspaceSuite("podman", { backend: "docker", image: TEST_IMAGE });
  imagesAndReaping();
} else {
  leaveOut("the workspace suite on Podman", "scripts/install-engine.sh");
}
