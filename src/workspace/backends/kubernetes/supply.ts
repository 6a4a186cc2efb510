import { basename, posix } from "node:path";
import { INSIDE } from "../layout.ts";
import type { Call } from "./kubectl.ts";
import { SUPPLY } from "./manifest.ts";
import type { Pod } from "./pod.ts";
import { FIND_INSTALL, KEEP_INSTALL, STORE_FILE, TOOLKIT, UNPACK_INSTALL } from "./scripts.ts";

const COPY_WITHIN_MS = 15 * 60_000;

/** A pod cannot see the service's files. They are copied to its claim, through a container that the agent is not in. */
export class Supply {
  readonly #pod: Pod;
  readonly #sharesToolkit: boolean;
  readonly #sent = new Map<string, Promise<unknown>>();

  /** With `sharesToolkit`, the agent's container runs the same image, so a CLI in that needs no copy. */
  constructor(pod: Pod, { sharesToolkit }: { readonly sharesToolkit: boolean }) {
    this.#pod = pod;
    this.#sharesToolkit = sharesToolkit;
  }

  publish(path: string, content: string): Promise<void> {
    const target = posix.join(INSIDE.published, path);
    const size = `${Buffer.byteLength(content)}`;
    return this.#once(target, () => this.#shell(STORE_FILE, [target, size], { input: content }));
  }

  install(directory: string): Promise<void> {
    const name = basename(directory);
    return this.#once(name, async () => {
      if (!(await this.#shell(FIND_INSTALL, [name, this.#sharesToolkit ? TOOLKIT : ""]))) return;
      const { execa } = await import("execa");
      // macOS's tar would add a file of attributes for each.
      const archive = execa("tar", ["-cf", "-", "."], {
        cwd: directory,
        buffer: false,
        env: { COPYFILE_DISABLE: "1" },
      });
      const unpacked = this.#shell(UNPACK_INSTALL, [name], { input: archive.stdout, timeoutMs: COPY_WITHIN_MS });
      await Promise.all([archive, unpacked]).finally(() => archive.kill());
      await this.#shell(KEEP_INSTALL, [name]);
    });
  }

  #shell(script: string, args: readonly string[], call?: Call): Promise<string> {
    return this.#pod.run(SUPPLY, ["sh", "-c", script, "sh", ...args], call);
  }

  async #once(key: string, send: () => Promise<unknown>): Promise<void> {
    const sent = this.#sent.get(key) ?? send();
    this.#sent.set(key, sent);
    await sent.catch((error) => {
      this.#sent.delete(key);
      throw error;
    });
  }
}
