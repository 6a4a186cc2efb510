import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { collect, firstEvent, scratchDir } from "../support/drover.ts";
import { API_KEY, startObedientModel } from "../support/obedient-model.ts";
import { serve, TOKEN } from "../support/serve.ts";

const authorization = `Bearer ${TOKEN}`;

test("a turn shows in metrics, spans and the log, and its prompt and key in none of them", async () => {
  let spans = "";
  const collector = createServer(async (request, response) => {
    spans += Buffer.concat(await request.toArray()).toString("latin1");
    response.end();
  }).listen(0, "127.0.0.1");
  await once(collector, "listening");
  onTestFinished(() => collector.close().closeAllConnections());
  const otel = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}` };
  const { url, drover, stop, log } = await serve(["--data", await scratchDir(), "--log-level", "debug"], otel);
  const agent = await drover.createAgent({ ...(await startObedientModel("loop")).agent, approvals: "allow" });
  const traceId = Buffer.from("the-callers-span");
  const stream = await fetch(`${url}/v1/threads/${(await agent.createThread()).id}/turns`, {
    method: "POST",
    headers: {
      authorization,
      accept: "text/event-stream",
      traceparent: `00-${traceId.toString("hex")}-${"1".repeat(16)}-01`,
    },
    body: JSON.stringify({ prompt: "RUN<echo marzipan>." }),
  });
  expect(await text(stream.body)).toContain('"status":"completed"');

  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  const metrics = await (await fetch(`${url}/metrics`, { headers: { authorization } })).text();
  expect(metrics).toContain('drover_turns_total{runtime="loop",status="completed",code=""} 1');
  expect(metrics).toContain('drover_tool_calls_total{runtime="loop",status="completed"} 1');
  expect(metrics).toContain('drover_http_request_seconds_count{route="/v1/agents",method="POST",status="201"} 1');
  expect(await stop("SIGTERM")).toBe(0);
  expect(spans).toMatch(/execute_tool exec.*invoke_agent loop/s);
  expect(spans.split(traceId.toString())).toHaveLength(3);
  expect(
    log()
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).msg),
  ).toContain("A turn ended");
  for (const secret of ["marzipan", API_KEY, TOKEN]) expect(metrics + spans + log()).not.toContain(secret);
});

test("SIGTERM lets a turn finish, and at the deadline cancels the open card with that reason", async () => {
  const { url, drover, stop } = await serve(["--data", await scratchDir(), "--drain-seconds", "5"]);
  const { agent: fields, release } = await startObedientModel();
  const agent = await drover.createAgent(fields);
  const [working, asking] = await Promise.all(
    ["HOLD", "RUN<touch file>."].map(async (prompt) => (await agent.createThread()).prompt(prompt)),
  );
  const [worked, asked] = [collect(working), collect(asking)];
  await Promise.all([firstEvent(working, "text_delta"), firstEvent(asking, "tool_approval_request")]);
  const idle = await agent.createThread();
  expect((await fetch(`${url}/readyz`)).status).toBe(200);

  const exited = stop("SIGTERM");
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status, { timeout: 4000 }).toBe(503);
  const refused = await fetch(`${url}/v1/threads/${idle.id}/turns`, {
    method: "POST",
    headers: { authorization },
    body: '{"prompt":"x"}',
  });
  expect(await refused.json()).toMatchObject({ status: 503, code: "closed" });
  release();
  expect((await worked).at(-1)).toMatchObject({ type: "agent_end", status: "completed" });
  expect(await asked).toContainEqual(
    expect.objectContaining({ status: "cancelled", reason: "The service is shutting down." }),
  );
  expect(await exited).toBe(0);
});
