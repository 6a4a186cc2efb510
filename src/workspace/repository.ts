import { DroverError } from "../port/errors.ts";
import type { PushRequest, PushResult } from "../resources/workspace.ts";
import { runToSuccess } from "./exec.ts";
import { gitRoute } from "./routes/git.ts";
import type { Reveal } from "./routes/relay.ts";
import type { GitSource } from "./routes/spec.ts";
import type { RunningWorkspace } from "./running.ts";

const TIMEOUT_SECONDS = 3600;
/** A clone has these only if it asks for them by name. */
const UNLISTED = /^([\da-f]{40}|refs\/.+)$/;

/** Clones into the empty project, through the workspace's route to the repository. */
export async function clone(workspace: RunningWorkspace, { git: url, ref, depth }: GitSource): Promise<void> {
  const git = gitIn(workspace, `Cloning ${url}`, "setup_failed");
  const shallow = depth ? [`--depth=${depth}`] : [];
  const isUnlisted = ref !== undefined && UNLISTED.test(ref);
  const branch = ref && depth && !isUnlisted ? [`--branch=${ref}`] : [];
  await git("clone", "--quiet", ...shallow, ...branch, "--", url.replace(/\/+$/, ""), ".");
  if (isUnlisted) await git("fetch", "--quiet", ...shallow, "origin", ref);
  if (ref) await git("checkout", "--quiet", isUnlisted ? "FETCH_HEAD" : ref, "--");
}

/**
 * Pushes the project's `HEAD`. An agent's process could learn the URL that is opened for this, so it lets only this one
 * commit go to this one branch, and only until the push is over.
 */
export async function push(
  workspace: RunningWorkspace,
  { branch, message, force }: PushRequest,
  reveal: Reveal,
): Promise<PushResult> {
  const { source } = workspace.spec;
  if (!source) throw new DroverError("invalid_request", "This workspace has no source to push to.");
  const git = gitIn(workspace, `Pushing to ${source.git}`, "conflict");
  if (message !== undefined) {
    await git("add", "--all");
    if (await git("diff", "--cached", "--name-only")) await git("commit", "--quiet", `--message=${message}`);
  }
  const [ref, commit] = [`refs/heads/${branch}`, await git("rev-parse", "--verify", "HEAD^{commit}")];
  if (!/^[\da-f]{40,64}$/.test(commit)) throw new DroverError("conflict", "The project's HEAD is no commit.");
  using route = workspace.serve(gitRoute(source, { ref, commit }, reveal));
  await git(
    "push",
    "--quiet",
    "--no-follow-tags",
    "--no-recurse-submodules",
    route.url,
    `${force ? "+" : ""}${commit}:${ref}`,
  );
  return { branch, commit };
}

/** The repository's hooks are the agent's to write, so none runs. */
function gitIn(
  workspace: RunningWorkspace,
  what: string,
  code: "setup_failed" | "conflict",
): (...args: string[]) => Promise<string> {
  const env = { GIT_TERMINAL_PROMPT: "0" };
  return async (...args) => {
    const command = {
      command: "git",
      args: ["-c", "core.hooksPath=/dev/null", ...args],
      env,
      timeoutSeconds: TIMEOUT_SECONDS,
    };
    return (await runToSuccess(workspace, command, { what, code })).trim();
  };
}
