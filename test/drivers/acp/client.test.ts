import { describe, expect, test } from "vitest";
import { play, told, useStandIn } from "./support.ts";

const { rig, createThread, file } = useStandIn();
const answer = async (run, decision, type = "tool_approval_request") =>
  rig.drover.decide((await run.first(type, ({ status }) => status === "pending")).decisionId, decision);

describe("files", () => {
  test("a write that the agent did not ask about waits for a person, and a read does not", async () => {
    const run = await play(await createThread(), async ({ request, tell }) => {
      await request("fs/write_text_file", { path: "/workspace/a/b.txt", content: "1\n2\n3\n" });
      const missing = await request("fs/read_text_file", { path: "/workspace/none" }).catch(({ code }) => code);
      await tell([await request("fs/read_text_file", { path: "/workspace/a/b.txt", line: 2, limit: 1 }), missing]);
    });
    const card = await run.first("tool_approval_request");
    expect(card).toMatchObject({ toolName: "write", input: { path: "/workspace/a/b.txt", content: "1\n2\n3\n" } });
    expect(await file("a/b.txt")).toBeUndefined();
    await answer(run, { approve: true });
    expect(await told(run)).toEqual([{ content: "2\n" }, -32002]);
    expect(run.onlyCall()).toMatchObject({ status: "completed", result: { changes: [{ kind: "add" }] } });
  });

  test("a rejected write changes nothing, and the agent is told why", async () => {
    const run = await play(await createThread(), async ({ request, tell }) => {
      await tell(await request("fs/write_text_file", { path: "/workspace/no", content: "" }).catch((e) => e.message));
    });
    await answer(run, { approve: false, reason: "Not there" });
    expect(await told(run)).toContain("Not there");
    expect(run.onlyCall().status).toBe("rejected");
    expect(await file("no")).toBeUndefined();
  });

  test("an approval covers one write to the path that was shown, and no other", async () => {
    const run = await play(await createThread({ approvals: "allow" }), async ({ request, update }) => {
      const toolCall = { toolCallId: "c", title: "Edit", kind: "edit", rawInput: { path: "shown", content: "x" } };
      const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
      await request("session/request_permission", { toolCall, options });
      for (const path of ["other", "shown", "shown"]) await request("fs/write_text_file", { path, content: "x" });
      await update("tool_call_update", { toolCallId: "c", status: "completed" });
    });
    await run.ends("completed");
    const asked = run.all("tool_approval_request").map(({ input }) => input.path);
    expect(asked).toEqual(["/workspace/shown", "/workspace/other", "/workspace/shown"]);
    expect(run.calls()).toHaveLength(2);
  });

  test("an overwritten script stays executable", async () => {
    const run = await play(await createThread({ approvals: "allow" }), async ({ request, tell }) => {
      const shell = async (command) => request("terminal/wait_for_exit", await request("terminal/create", { command }));
      await shell("touch run.sh && chmod +x run.sh");
      await request("fs/write_text_file", { path: "/workspace/run.sh", content: "exit 7\n" });
      await tell(await shell("./run.sh"));
    });
    expect(await told(run)).toMatchObject({ exitCode: 7 });
  });

  test("clientTools: false serves none of them", async () => {
    const run = await play(await createThread({ clientTools: false }), async ({ request, tell }) => {
      await tell(await request("terminal/create", { command: "true" }).catch(({ code }) => code));
    });
    expect(await told(run)).toBe(-32601);
  });
});

describe("terminals", () => {
  test("a command runs in the workspace, and its output is cut from the front at a character", async () => {
    const run = await play(await createThread({ approvals: "allow" }), async ({ request, tell }) => {
      const args = ["-c", 'printf "$PWD $WORD"; exit 3'];
      const env = [{ name: "WORD", value: "雪雪" }];
      const terminal = await request("terminal/create", { command: "sh", args, env, outputByteLimit: 5 });
      await request("terminal/wait_for_exit", terminal);
      await tell(await request("terminal/output", terminal));
      await request("terminal/release", terminal);
    });
    expect(await told(run)).toEqual({ output: "雪", truncated: true, exitStatus: { exitCode: 3, signal: null } });
    expect(
      run
        .all("tool_call_progress")
        .map(({ progress }) => progress)
        .join(""),
    ).toBe("/workspace 雪雪");
    expect(run.onlyCall()).toMatchObject({ toolName: "exec", status: "failed", result: { exitCode: 3 } });
    expect(run.onlyCall().input.command).toContain("WORD=雪雪");
  });

  test("the agent's own call and its terminal are one call, asked about once", async () => {
    const run = await play(await createThread({ approvals: "allow" }), async ({ request, update }) => {
      const toolCall = { toolCallId: "c", title: "Run", kind: "execute", rawInput: { command: "echo hi" } };
      await update("tool_call", toolCall);
      await request("session/request_permission", {
        toolCall,
        options: [{ optionId: "y", name: "Y", kind: "allow_once" }],
      });
      const terminal = await request("terminal/create", { command: "bash", args: ["-c", "echo hi"] });
      await update("tool_call_update", { toolCallId: "c", content: [{ type: "terminal", ...terminal }] });
      await request("terminal/wait_for_exit", terminal);
      await update("tool_call_update", { toolCallId: "c", status: "completed" });
    });
    await run.ends("completed");
    expect(run.all("tool_approval_request")).toHaveLength(1);
    expect(run.onlyCall()).toMatchObject({ toolCallId: "c", result: { stdout: "hi\n", exitCode: 0 } });
  });

  test("a call that only embeds a terminal which was already reported adds nothing", async () => {
    const run = await play(await createThread({ approvals: "allow" }), async ({ request, update }) => {
      const terminal = await request("terminal/create", { command: "echo hi" });
      const content = [{ type: "terminal", ...terminal }];
      await update("tool_call", { toolCallId: "c", title: "Run", kind: "execute", status: "in_progress", content });
      await request("terminal/wait_for_exit", terminal);
      await update("tool_call_update", { toolCallId: "c", status: "completed" });
    });
    await run.ends("completed");
    expect(run.onlyCall().result).toEqual({ stdout: "hi\n", exitCode: 0 });
  });

  test("an interrupt ends the turn's command and spares an earlier turn's, which reports late", async () => {
    const thread = await createThread({ approvals: "allow" });
    const first = await play(thread, async ({ request, session }) => {
      session.server = await request("terminal/create", { command: "sleep 600" });
    });
    await first.ends("completed");
    expect(first.onlyCall().status).toBe("backgrounded");

    const second = await play(thread, async ({ request, session }) => {
      session.job = await request("terminal/create", { command: "echo ready; sleep 600" });
      await request("terminal/wait_for_exit", session.job);
      return { stopReason: "cancelled" };
    });
    await second.first("tool_call_progress");
    await second.turn.interrupt();
    await second.ends("interrupted");

    const third = await play(thread, async ({ request, session, tell }) => {
      const states = [await request("terminal/output", session.server), await request("terminal/output", session.job)];
      await request("terminal/kill", session.server);
      await tell(states.map(({ exitStatus }) => (exitStatus ? "ended" : "running")));
    });
    expect(await told(third)).toEqual(["running", "ended"]);
    for await (const event of thread.events()) {
      if (event.type !== "tool_call_late_result") continue;
      expect(event.turnId).toBe(first.turn.id);
      break;
    }
  });
});

describe("decisions", () => {
  test("a yes is never turned into an always", async () => {
    const run = await play(await createThread({ approvals: "allow" }), async ({ request, tell }) => {
      const toolCall = { toolCallId: "c", title: "Anything" };
      const options = [{ optionId: "always", name: "Always", kind: "allow_always" }];
      await tell(await request("session/request_permission", { toolCall, options }));
    });
    expect(await told(run)).toEqual({ outcome: { outcome: "cancelled" } });
  });

  test("a request that overtakes its call's description shows the command", async () => {
    const run = await play(await createThread({ approvals: "deny" }), async ({ request, update }) => {
      const options = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
      const asked = request("session/request_permission", { toolCall: { toolCallId: "c" }, options });
      await update("tool_call", { toolCallId: "c", title: "Run", kind: "execute", rawInput: { command: "rm x" } });
      await asked;
    });
    await run.ends("completed");
    expect(run.onlyCall()).toMatchObject({ input: { command: "rm x" }, status: "rejected" });
  });

  test("a withdrawn request cancels its card", async () => {
    const run = await play(await createThread(), async ({ request, cancelled }) => {
      const withdraw = new AbortController();
      const params = {
        toolCall: { toolCallId: "c", title: "Ask" },
        options: [{ optionId: "y", name: "Y", kind: "allow_once" }],
      };
      request("session/request_permission", params, { cancellationSignal: withdraw.signal }).catch(() => {});
      await request("fs/write_text_file", { path: "/workspace/go", content: "" });
      withdraw.abort();
      await cancelled;
    });
    const write = await run.first("tool_approval_request", ({ toolName }) => toolName === "write");
    await rig.drover.decide(write.decisionId, { approve: true });
    await run.first("tool_approval_request", ({ toolCallId, status }) => toolCallId === "c" && status === "cancelled");
    await run.turn.interrupt();
    await run.ends("interrupted");
  });

  test("a stopped turn's late request does not enter the next turn", async () => {
    const thread = await createThread({ approvals: "allow" });
    const stopped = await play(thread, async ({ update, cancelled }) => {
      await update("tool_call", { toolCallId: "c", title: "Slow", status: "in_progress" });
      await cancelled;
      return { stopReason: "cancelled" };
    });
    await stopped.first("tool_call_start");
    await stopped.turn.interrupt();
    const next = await play(thread, async ({ request, update, tell }) => {
      const options = [{ optionId: "y", name: "Y", kind: "allow_once" }];
      await tell(await request("session/request_permission", { toolCall: { toolCallId: "c" }, options }));
      await update("tool_call_update", { toolCallId: "c", status: "failed" });
    });
    expect(await told(next)).toEqual({ outcome: { outcome: "cancelled" } });
    expect(next.calls()).toEqual([]);
  });

  test("an elicitation is a card of questions", async () => {
    const run = await play(await createThread(), async ({ request, tell }) => {
      const requestedSchema = { type: "object", properties: { port: { type: "integer" } }, required: ["port"] };
      await tell(await request("elicitation/create", { mode: "form", message: "Where?", requestedSchema }));
    });
    await answer(run, { answers: [{ questionId: "q1", value: 8080 }] }, "user_input_request");
    expect(await told(run)).toEqual({ action: "accept", content: { port: 8080 } });
  });
});
