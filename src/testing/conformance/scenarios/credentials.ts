import assert from "node:assert/strict";
import { assertFields, assertHas, word } from "../checks.ts";
import { gate } from "../play.ts";
import { type Scenario, scenario } from "../scenario.ts";

export const credentials: Scenario[] = [
  scenario("a key cannot change during a turn, and afterwards the old one is used no more", [], async (stage) => {
    const credential = await stage.drover.createCredential({ apiKey: stage.apiKey });
    const agent = await stage.newAgent({ apiKey: undefined, credentialId: credential.id });
    const [thread, model] = [await agent.createThread(), gate()];
    const run = await stage.start(thread, stage.play(model.step));
    await model.reached;
    await assert.rejects(credential.update({ apiKey: word("other-key-") }), { code: "credential_busy" });
    await assert.rejects(credential.delete(), { code: "credential_busy" });
    model.open();
    await run.ends("completed");

    await credential.update({ apiKey: word("other-key-") });
    await (await stage.start(thread, stage.play())).fails("auth_required");
    await credential.delete();
    await (await stage.start(thread, stage.play())).fails("credential_missing");
    await agent.update({ apiKey: stage.apiKey });
    assertHas(await stage.recall(thread), "Working on it.");
  }),

  scenario("a credential of the wrong kind is refused as such", [], async (stage) => {
    const key = await stage.drover.createCredential({ apiKey: stage.apiKey });
    for (const use of [key.startLogin, key.account, key.quota, key.signOut]) {
      await assert.rejects(use(), { code: "credential_incompatible" });
    }
    const others = (await stage.drover.listRuntimes()).filter(({ id }) => id !== stage.runtime);
    const runtime = others.find(({ capabilities }) => capabilities.includes("login"))?.id;
    const { id } = await stage.drover.createCredential({ runtime, token: word("token") });
    await assert.rejects(stage.newAgent({ apiKey: undefined, credentialId: id }), { code: "credential_incompatible" });
  }),

  scenario("a key that was stored under another encryption key says so", [], async (stage) => {
    const { id } = await stage.newThread();
    await stage.restart({ encryptionKey: word("another") });
    try {
      const run = await stage.start(await stage.drover.getThread(id), stage.play());
      assertFields(await run.fails("credential_undecryptable"), { text: "" });
    } finally {
      await stage.restart();
    }
  }),
];
