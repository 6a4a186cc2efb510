import { deferred } from "../../src/driver.ts";

const EFFORTS = [
  { id: "medium", name: "Medium" },
  { id: "high", name: "High" },
];

/** Gives a puppet all that a user interface has a control for. */
export const CONTROLS = {
  modes: {
    menu: {
      defaultId: "default",
      modes: [
        { id: "default", name: "Ask first" },
        { id: "edits", name: "Accept edits", description: "Changes files without asking." },
      ],
    },
  },
  planMode: { offered: async () => true },
  models: {
    list: async () => [
      { id: "large", name: "Large", default: true, efforts: EFFORTS, defaultEffort: "medium" },
      { id: "small", name: "Small", efforts: EFFORTS, defaultEffort: "medium" },
    ],
  },
  commands: {
    list: async () => [
      { name: "status", kind: "read", description: "How things stand" },
      { name: "goal", kind: "turn", description: "Pursue a goal" },
    ],
    read: async () => ({ text: "All is well" }),
  },
  goals: { read: async () => undefined, control: async () => {} },
};

/** A puppet's sign-in, which ends when the test confirms it or, with `pasted`, when that code is sent back. */
export function puppetSignIn({ pasted } = {}) {
  const confirmed = deferred();
  const submitCode = async (code) =>
    code === pasted ? confirmed.resolve() : confirmed.reject(new Error("Wrong code"));
  const login = {
    hosts: () => [],
    files: () => ["login"],
    token: async () => ({ accessToken: "made-up" }),
    start: async ({ workspace, home }) => ({
      verificationUrl: "https://vendor.example/device",
      ...(pasted ? { submitCode } : { userCode: "ABCD-1234" }),
      done: confirmed.promise.then(() => workspace.files.write(`${home}/login`, "made-up")),
    }),
  };
  const account = { read: async () => ({ signedIn: true, email: "user@example.com", plan: "pro" }) };
  const quota = { read: async () => ({ limitReached: false, windows: [{ usedPercent: 42, windowMinutes: 300 }] }) };
  return { capabilities: { login, account, quota, signOut: { signOut: async () => {} } }, confirm: confirmed.resolve };
}

/** Resolves to the text of the first steer, once the puppet's turn has taken it in. */
export function nextSteer(input) {
  return new Promise((resolve) =>
    input.steering.open(async (steer) => {
      steer.consumed();
      resolve(steer.text);
    }),
  );
}
