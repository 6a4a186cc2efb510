import { imagesAndReaping } from "./docker-images.ts";
import { ON_PODMAN, usePodman, withEngine } from "./engine.ts";
import { workspaceSuite } from "./suite/index.ts";

withEngine("the workspace suite on Podman", () => {
  usePodman();
  workspaceSuite("podman", ON_PODMAN);
  imagesAndReaping();
});
