import { Failure } from "../../../port/errors.ts";
import { runProgram } from "../../run-program.ts";
import { findProgram } from "../find-program.ts";
import { isRoot } from "../storage.ts";

/** For each package manager, the commands that install bubblewrap. */
const RECIPES: Readonly<Record<string, readonly string[]>> = {
  "apt-get": ["update", "install -y bubblewrap"],
  dnf: ["install -y bubblewrap"],
  zypper: ["--non-interactive install bubblewrap"],
  pacman: ["-S --noconfirm bubblewrap"],
  apk: ["add bubblewrap"],
};

/** Installs bubblewrap if it is missing, where that needs no password. Otherwise it throws what to run. */
export async function installBubblewrap(): Promise<void> {
  if (process.platform !== "linux") {
    throw new Failure("install_failed", "bubblewrap runs only on Linux. Install Docker or Podman instead.");
  }
  if (await findProgram("bwrap")) return;
  for (const [manager, steps] of Object.entries(RECIPES)) {
    const program = await findProgram(manager);
    if (!program) continue;
    for (const step of steps) {
      const args = step.split(" ");
      // One package source that fails to update need not stop the install, so only the outcome counts.
      await runProgram(isRoot() ? program : "sudo", isRoot() ? args : ["-n", program, ...args], {
        stdin: "ignore",
        reject: false,
      });
    }
    if (await findProgram("bwrap")) return;
    throw new Failure("install_failed", `bubblewrap is missing. Run: sudo ${manager} ${steps.at(-1)}`);
  }
  throw new Failure("install_failed", 'bubblewrap is missing. Install the package "bubblewrap" of your system.');
}
