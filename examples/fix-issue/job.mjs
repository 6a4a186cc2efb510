// A headless job: clones a private repository, has an agent fix an issue, runs the tests, and prints a patch and a report.
//   API_KEY=... GIT_TOKEN=... node job.mjs DATA_DIR REPOSITORY_URL "The issue's text" "npm test"
import { createDrover } from "agent-drover";
import { z } from "zod";

const { RUNTIME = "codex", API_KEY, BASE_URL, MODEL, GIT_TOKEN } = process.env;
const [dataDir, git, issue, testCommand] = process.argv.slice(2);
const Report = z.object({ summary: z.string(), risk: z.enum(["low", "medium", "high"]) });

const drover = await createDrover({ dataDir });
try {
  // Neither this token nor the API key ever enters the workspace.
  const token = await drover.createCredential({ apiKey: GIT_TOKEN });
  const workspace = await drover.createWorkspace({ source: { git, credentialId: token.id }, ttl: 3600 });
  const agent = await drover.createAgent({
    runtime: RUNTIME,
    apiKey: API_KEY,
    baseUrl: BASE_URL,
    model: MODEL,
    workspaceId: workspace.id,
    approvals: "allow",
    canAsk: false,
    budget: { maxSeconds: 1800 },
  });

  const thread = await agent.createThread();
  const turn = await thread.prompt(`Fix this issue. The tests run with "${testCommand}".\n\n${issue}`, {
    outputSchema: Report,
  });
  const { output, error, status } = await turn.result();
  if (status !== "completed") throw new Error(error?.message ?? `The turn was ${status}.`);

  // The agent's word is not taken for it.
  const tests = await workspace.exec(testCommand, { timeoutSeconds: 600 });
  console.log(JSON.stringify({ ...output, testsPass: tests.exitCode === 0, patch: await turn.diff() }, null, 2));
} finally {
  await drover.close();
}
