import type { RunningWorkspace } from "../running.ts";
import { gitRoute } from "./git.ts";
import { basePathOf, registryRoute } from "./registry.ts";
import type { Reveal } from "./relay.ts";

type Host = Pick<RunningWorkspace, "spec" | "serve" | "publish">;

/** Opens the ways to a workspace's repository and registries, and returns the variables that send its tools there. */
export async function openRoutes(workspace: Host, reveal: Reveal): Promise<Record<string, string>> {
  const { source, allowPush = false, registries = [] } = workspace.spec;
  const env: Record<string, string> = {};
  if (source) {
    // The clone keeps the real URL, since this one lasts only until the workspace stops.
    const { url } = workspace.serve(gitRoute(source, allowPush, reveal));
    env.GIT_CONFIG_PARAMETERS = `'url.${url}.insteadOf=${source.git.replace(/\/+$/, "")}'`;
  }

  const [scopes, indexes]: [string[], string[]] = [[], []];
  for (const registry of registries) {
    const mount: { url: string } = workspace.serve(registryRoute(registry, () => mount.url, reveal));
    const url = mount.url + basePathOf(registry);
    if (registry.kind === "http") env[registry.env] = url.slice(0, -1);
    else if (registry.kind === "pip") indexes.push(url);
    else {
      // Nor may this URL end up in a lock file.
      env.npm_config_omit_lockfile_registry_resolved = "true";
      if (registry.scope) scopes.push(`${registry.scope}:registry=${url}\n`);
      else env.npm_config_registry = url;
      // Lock files name the real host. To npm, one that is on 127.0.0.1 would look like every route.
      const { hostname } = new URL(registry.url);
      if (!registry.scope && hostname !== "127.0.0.1") env.npm_config_replace_registry_host = hostname;
    }
  }
  // A scope's setting has a name that shells drop from the environment.
  if (scopes.length > 0) env.npm_config_globalconfig = await workspace.publish("npmrc", scopes.join(""));
  const [index, ...extra] = indexes;
  if (index)
    Object.assign(env, { PIP_INDEX_URL: index, PIP_EXTRA_INDEX_URL: extra.join(" "), UV_DEFAULT_INDEX: index });
  return env;
}
