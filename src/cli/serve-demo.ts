import type { Agent, Drover, Thread } from "../api/types.ts";
import { demoScriptings } from "../builtin-drivers.ts";
import { type DemoModel, startDemoModel } from "./demo.ts";

export interface Demo extends AsyncDisposable {
  /** One for each demo agent. */
  readonly threads: readonly { readonly title: string; readonly thread: Thread }[];
}

/** Adds an agent and a thread for each runtime of the demo, or finds those of an earlier start. */
export async function startDemo(drover: Drover): Promise<Demo> {
  const runtimes = (await drover.listRuntimes()).filter(({ id }) => id in demoScriptings);
  const models: DemoModel[] = [];
  const threads: Demo["threads"][number][] = [];
  for (const { id, title } of runtimes) {
    const model = await startDemoModel(id);
    models.push(model);
    const agent = await demoAgent(drover, model, title);
    const [thread] = (await drover.listThreads({ externalId: agent.externalId })).items;
    threads.push({
      title,
      thread: thread ?? (await agent.createThread({ externalId: agent.externalId, metadata: { demo: true } })),
    });
  }
  return {
    threads,
    [Symbol.asyncDispose]: async () => void (await Promise.all(models.map((model) => model[Symbol.asyncDispose]()))),
  };
}

/** The scripted model has a new port at each start. */
async function demoAgent(drover: Drover, { agent: fields }: DemoModel, title: string): Promise<Agent> {
  const { runtime, apiKey: _, ...settings } = fields;
  const externalId = `demo-${runtime}`;
  const [agent] = (await drover.listAgents({ externalId })).items;
  if (agent) return agent.update(settings);
  const metadata = { demo: true, name: `Demo: ${title} on a scripted model` };
  return drover.createAgent({ ...fields, externalId, metadata, approvals: "allow" });
}
