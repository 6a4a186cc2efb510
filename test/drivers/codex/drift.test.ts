import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Ajv from "ajv/dist/2019.js";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { AppServer } from "../../../drivers/codex/app-server.ts";
import { dependency } from "../../../drivers/codex/launch.ts";
import { Router } from "../../../drivers/codex/router.ts";
import * as wire from "../../../drivers/codex/wire.ts";
import { silentLogger } from "../../../src/port/log.ts";
import { gate } from "../../../src/testing/conformance/play.ts";
import { Installer } from "../../../src/workspace/installer.ts";
import { firstEvent } from "../../support/drover.ts";
import { calls, useCodex } from "./support.ts";

const warnings = [];
const rig = useCodex({ log: { ...silentLogger, debug: ({ warning }) => warning && warnings.push(warning) } });

let directory: string;
beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), "drover-schema-"));
  const executable = await new Installer({ log: silentLogger }).installed(dependency);
  const args = ["app-server", "generate-json-schema", "--experimental", "--out", directory];
  await execa(executable, args, { env: { HOME: directory }, extendEnv: false });
});
afterAll(() => rm(directory, { recursive: true, force: true }));

const schemaOf = async (name) => JSON.parse(await readFile(join(directory, `${name}.json`), "utf8"));
const paramsOf = ({ oneOf }, method) =>
  oneOf.find(({ properties }) => properties.method.enum[0] === method)?.properties.params;

/** Codex ignores a field that it does not know, so here that is an error. */
function problems({ definitions }, schema, value) {
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
  ajv.validate({ definitions, allOf: [schema], unevaluatedProperties: false }, JSON.parse(JSON.stringify(value)));
  return ajv.errors ?? [];
}

/** The places where `ours` reads a field or expects a constant that no variant of `theirs` has. */
function unknownFields(ours, theirs, definitions, path = "") {
  const variants = (schema) =>
    schema.$ref
      ? variants(definitions[schema.$ref.split("/").at(-1)])
      : [schema, ...[schema.oneOf, schema.anyOf, schema.allOf].flatMap((list) => list?.flatMap(variants) ?? [])];
  const options = ours.oneOf ?? ours.anyOf;
  if (options) return options.flatMap((option) => unknownFields(option, theirs, definitions, path));
  if (theirs.includes(true)) return [];

  const tag = ["method", "type"].find((key) => ours.properties?.[key]?.const);
  const label = tag ? `${path}(${ours.properties[tag].const})` : path;
  const fits = ({ properties }) => !properties?.[tag] || properties[tag].enum[0] === ours.properties[tag].const;
  const candidates = theirs.flatMap(variants).filter(fits);
  if (ours.items)
    return unknownFields(
      ours.items,
      candidates.flatMap(({ items }) => items ?? []),
      definitions,
      label,
    );
  return Object.entries(ours.properties ?? {}).flatMap(([key, inner]) => {
    const found = candidates.flatMap(({ properties }) => properties?.[key] ?? []);
    return found.length === 0 ? [`${label}.${key}`] : unknownFields(inner, found, definitions, `${label}.${key}`);
  });
}

describe("what the driver reads is in the schema of the pinned CLI", () => {
  const check = async (ours, name) => {
    const theirs = await schemaOf(name);
    return unknownFields(z.toJSONSchema(ours, { io: "input" }), [theirs], theirs.definitions);
  };
  const page = (entry) => z.object({ data: z.array(entry), nextCursor: z.string() });

  test.each([
    ["ServerNotification", wire.Notification],
    ["ServerRequest", wire.Request],
    ["v1/InitializeResponse", wire.Initialized],
    ["v2/ThreadStartResponse", wire.ThreadOpened],
    ["v2/ThreadResumeResponse", wire.ThreadOpened],
    ["v2/ThreadForkResponse", wire.ThreadOpened],
    ["v2/ThreadUnsubscribeResponse", wire.Unsubscribed],
    ["v2/ThreadGoalSetResponse", wire.GoalSet],
    ["v2/ThreadBackgroundTerminalsListResponse", page(wire.Terminal)],
    ["v2/ConfigReadResponse", wire.ProjectModel],
    ["v2/ModelListResponse", page(wire.Model)],
    ["v2/SkillsListResponse", wire.Skills],
    ["v2/ListMcpServerStatusResponse", page(wire.McpServer)],
    ["v2/LoginAccountResponse", wire.DeviceCode],
    ["v2/AccountLoginCompletedNotification", wire.LoginCompleted],
    ["v2/GetAccountResponse", wire.AccountRead],
    ["v2/GetAccountRateLimitsResponse", wire.RateLimits],
  ])("%s", async (name, ours) => {
    expect(await check(ours, name)).toEqual([]);
  });

  test("a field of another kind of item would be noticed", async () => {
    const item = z.object({ type: z.literal("fileChange"), exitCode: z.number() });
    const ours = z.object({ method: z.literal("item/started"), params: z.object({ item }) });
    expect(await check(ours, "ServerNotification")).toEqual(["(item/started).params.item(fileChange).exitCode"]);
  });
});

test("what the driver sends fits that schema, and Codex knows every key of its configuration", async () => {
  const [requests, answers] = [vi.spyOn(AppServer.prototype, "request"), vi.spyOn(Router.prototype, "requested")];
  onTestFinished(() => vi.restoreAllMocks());
  await tour();

  const client = await schemaOf("ClientRequest");
  const sent = new Map(
    requests.mock.calls.map(([method, params]) => [`${method} ${Object.keys(params)}`, [method, params]]),
  );
  for (const [method, params] of sent.values()) {
    expect(problems(client, paramsOf(client, method), params), method).toEqual([]);
  }
  expect(problems(client, paramsOf(client, "thread/unsubscribe"), { threadId: "t", renamed: 1 })).not.toEqual([]);

  const server = await schemaOf("ServerRequest");
  expect(new Set(answers.mock.calls.map(([method]) => method)).size).toBe(3);
  for (const [index, [method]] of answers.mock.calls.entries()) {
    const name = paramsOf(server, method).$ref.split("/").at(-1).replace("Params", "Response");
    const { definitions, $schema: _, ...response } = await schemaOf(name);
    expect(problems({ definitions }, response, answers.mock.settledResults[index].value), method).toEqual([]);
  }

  // The sign-in's methods need an issuer, so only their names are checked.
  const toured = new Set([...sent.values()].map(([method]) => method));
  const others = (await methodsInSource()).filter((method) => !toured.has(method));
  expect(others.filter((method) => !(method.startsWith("account/") && paramsOf(client, method)))).toEqual([]);
  // The tour's `projectConfig: "all"` turns that on.
  expect(warnings.filter((warning) => !warning.includes("bypass-hook-trust"))).toEqual([]);
});

async function tour() {
  const { play, run } = rig;
  const agent = await rig.agent({ instructions: "Old.", serviceTier: "priority", projectConfig: "all" });
  const thread = await agent.createThread({ effort: "high" });
  const steps = [calls.exec("true"), calls.write("/workspace/a", "a\n"), calls.ask("Which?", ["A", "B"]), "{}"];
  const images = [{ mimeType: "image/png", base64: "AAAA" }];
  await run(thread, play(...steps), { canAsk: false, images, context: "$HOME", outputSchema: { type: "object" } });

  await agent.update({ instructions: "New." });
  const turn = await thread.prompt(play(calls.exec("sleep 0.3; echo going; sleep 600")).prompt);
  await firstEvent(turn, "tool_call_progress");
  await turn.interrupt();

  const working = gate();
  rig.uncued = working.step;
  const goal = (await thread.command("goal", "Go on")).turn;
  await working.reached;
  await goal.steer("More");
  await firstEvent(goal, "steer_accepted");
  await goal.interrupt();
  await thread.controlGoal("clear");

  await thread.compact();
  await Promise.all([thread.fork(), thread.command("mcp"), agent.models()]);
  await agent.delete();
}

async function methodsInSource() {
  const folder = new URL("../../../drivers/codex/", import.meta.url);
  const sources = await Promise.all((await readdir(folder)).map((name) => readFile(new URL(name, folder), "utf8")));
  return [...sources.join("").matchAll(/(?:\.request\(|\.list\(|return \[)\s*"(\w+\/[\w/]+)"/g)].map(
    ([, method]) => method,
  );
}
