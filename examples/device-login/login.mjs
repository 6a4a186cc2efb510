// Lets one of your users sign in with their own subscription, and makes them an agent that uses it.
//   DROVER_URL=... DROVER_TOKEN=... node login.mjs USER_NAME
import { connect } from "agent-drover/client";

const { DROVER_URL, DROVER_TOKEN, RUNTIME = "codex" } = process.env;
const owner = process.argv[2];
const drover = connect({ url: DROVER_URL, token: DROVER_TOKEN });

const credential = await drover.createCredential({ runtime: RUNTIME, owner });
console.log(`Open ${credential.login.verificationUrl} and enter ${credential.login.userCode}`);
const { status, error } = await credential.awaitLogin();
if (status !== "success") throw new Error(error);

const agent = await drover.createAgent({ runtime: RUNTIME, owner, credentialId: credential.id });
console.log(`Signed in as ${(await credential.account()).email}. The agent is ${agent.id}.`);
