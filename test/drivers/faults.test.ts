import { describe, expect, onTestFinished, test, vi } from "vitest";
import { builtinDrivers } from "../../src/builtin-drivers.ts";
import { silentLogger } from "../../src/port/log.ts";
import { liveText } from "../../src/testing/conformance/grammar.ts";
import { gate } from "../../src/testing/conformance/play.ts";
import { ToolGateway } from "../../src/tools/gateway.ts";
import { useStage } from "../support/stage.ts";
import { wiretap } from "../support/wiretap.ts";

const log = { ...silentLogger };
const NOISE = ["Welcome!", "\u001b[33mwarning\u001b[0m", "null", "7", '{"id":1,"level":"info"}'];
const RPC_REQUEST = { jsonrpc: "2.0", id: "odd", method: "no/such/method", params: {} };
const UNKNOWN_REQUESTS = {
  codex: RPC_REQUEST,
  "claude-code": { type: "control_request", request_id: "odd", request: { subtype: "no_such_subtype" } },
  grok: RPC_REQUEST,
};

/** Has the mounts that drivers see from now on say something else. */
function misdescribeMounts(change) {
  const { mount } = ToolGateway.prototype;
  const spy = vi.spyOn(ToolGateway.prototype, "mount").mockImplementation(function (options) {
    const mounted = mount.call(this, options);
    for (const [field, value] of Object.entries(change(mounted))) Object.defineProperty(mounted, field, { value });
    return mounted;
  });
  onTestFinished(() => spy.mockRestore());
}

describe.each(Object.entries(UNKNOWN_REQUESTS))("%s", (runtime, unknownRequest) => {
  const begin = useStage(runtime, { log });

  test("noise, characters cut in two and a request of an unknown kind disturb no turn", async () => {
    const bytewise = (line) => (line.includes("雪") ? Array.from(Buffer.from(line), (byte) => [byte]) : [line]);
    const taps = wiretap((line) => [`${NOISE.join("\n")}\n`, ...bytewise(line), "\n"]);
    const stage = await begin();
    const thread = await (await stage.newAgent()).createThread();
    const answer = async () => {
      taps[0].inject(unknownRequest);
      await vi.waitUntil(() => taps[0].sent.some((message) => /"odd".*"error"/.test(JSON.stringify(message))), 30_000);
      return { text: ["é雪", "🚀"] };
    };
    expect(liveText((await stage.complete(thread, stage.play(answer))).events)).toBe("é雪🚀");
    await stage.converse(thread);
  });

  test("a CLI of another version than the pinned one runs, and the log says so", async () => {
    const { version } = builtinDrivers.find((driver) => driver.runtime === runtime).caps.dependency;
    wiretap((line) => [`${line.replaceAll(version, "9.9.9")}\n`]);
    const warn = vi.spyOn(log, "warn");
    onTestFinished(() => warn.mockRestore());
    const stage = await begin();
    await stage.converse(await (await stage.newAgent()).createThread());
    expect(warn).toHaveBeenCalledWith(
      expect.objectContaining({ version: "9.9.9", pinned: version }),
      expect.any(String),
    );
  });

  test("a mount that the CLI cannot reach is a notice, and the turn goes on", async () => {
    const stage = await begin();
    misdescribeMounts(({ url }) => ({ url: new URL("/no-such-mount", url).href }));
    const { notices } = await (await stage.complete(await stage.newThread(), stage.play())).record;
    expect(notices).toMatchObject([{ code: "tools_unavailable" }]);
  });

  test("the CLI keeps to the mount's time-out, and a question that it gives up on is withdrawn", async () => {
    const stage = await begin();
    misdescribeMounts(() => ({ timeoutMs: 1000 }));
    const model = gate();
    const run = await stage.start(await stage.newThread(), stage.play(stage.hostTool("consult", "Well?"), model.step));
    await run.first("user_input_request", ({ status }) => status === "cancelled");
    model.open();
    await run.ends("completed");
    expect(run.onlyCall().status).toBe("cancelled");
  });
});
