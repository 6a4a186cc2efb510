import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { connect } from "../../../src/client/index.ts";
import { createDrover, type Drover, type DroverOptions } from "../../../src/index.ts";
import { createPuppet, TOKEN } from "../../support/puppet.ts";
import { type Rig, sh } from "../support.ts";

let count = 0;

/** A whole Drover on the rig's backend for the enclosing tests, reached both embedded and over HTTP. */
export function useService(rig: Rig, options: Partial<DroverOptions> = {}) {
  const puppet = createPuppet();
  const service = {
    dataDir: join(rig.base, `service-${++count}`),
    url: "",
    embedded: undefined as Drover,
    http: undefined as Drover,
    create: (spec = {}) => service.http.createWorkspace({ ...rig.defaults, ...spec }),
    /** A thread whose agent runs each prompt as a shell script. */
    async shellThread(workspace) {
      const agent = await service.http.createAgent({ runtime: "shell", workspaceId: workspace.id });
      return agent.createThread();
    },
    puppet,
  };
  beforeAll(async () => {
    const drover = await createDrover({
      dataDir: service.dataDir,
      cacheDir: rig.installer.cacheDir,
      allowUnisolated: true,
      drivers: [puppet.driver, shell],
      ...rig.options,
      ...options,
    });
    service.url = (await drover.listen({ token: TOKEN })).url;
    service.embedded = drover;
    service.http = connect({ url: service.url, token: TOKEN });
  });
  afterAll(async () => {
    await service.http.close();
    await service.embedded.close();
  });
  return service;
}

const shell = {
  runtime: "shell",
  title: "Shell",
  caps: {},
  async prompt({ prompt, context = "", thread }) {
    const { stdout, stderr, code } = await sh(thread.agent.workspace, `set -e\n${prompt}`, {
      env: { CONTEXT: context },
    });
    if (code !== 0) throw new Error(stderr);
    return { stopReason: "end_turn", text: stdout };
  },
};
