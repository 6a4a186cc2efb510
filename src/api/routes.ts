/**
 * Each operation's place in the HTTP API. `:id` is the input's `id`; its other fields go in the body of a POST or PATCH,
 * and else in the query. This stands apart from the operations so that the client can load it without the server.
 */
export const ROUTES = {
  createWorkspace: "POST /v1/workspaces",
  listWorkspaces: "GET /v1/workspaces",
  getWorkspace: "GET /v1/workspaces/:id",
  updateWorkspace: "PATCH /v1/workspaces/:id",
  deleteWorkspace: "DELETE /v1/workspaces/:id",
  expireWorkspace: "POST /v1/workspaces/:id/expire",
  listFiles: "GET /v1/workspaces/:id/files",
  readFile: "GET /v1/workspaces/:id/files/content",
  writeFile: "PUT /v1/workspaces/:id/files/content",
  deleteFile: "DELETE /v1/workspaces/:id/files",
  exec: "POST /v1/workspaces/:id/exec",
  execStream: "POST /v1/workspaces/:id/exec/stream",
  pushWorkspace: "POST /v1/workspaces/:id/push",
  getWorkspaceChanges: "GET /v1/workspaces/:id/changes",
  getWorkspaceDiff: "GET /v1/workspaces/:id/diff",
  restoreWorkspace: "POST /v1/workspaces/:id/restore",

  createCredential: "POST /v1/credentials",
  listCredentials: "GET /v1/credentials",
  getCredential: "GET /v1/credentials/:id",
  updateCredential: "PATCH /v1/credentials/:id",
  deleteCredential: "DELETE /v1/credentials/:id",
  startLogin: "POST /v1/credentials/:id/login",
  getLogin: "GET /v1/credentials/:id/login",
  submitLoginCode: "POST /v1/credentials/:id/login/code",
  cancelLogin: "DELETE /v1/credentials/:id/login",
  getAccount: "GET /v1/credentials/:id/account",
  getQuota: "GET /v1/credentials/:id/quota",
  signOut: "POST /v1/credentials/:id/sign-out",

  createAgent: "POST /v1/agents",
  listAgents: "GET /v1/agents",
  getAgent: "GET /v1/agents/:id",
  updateAgent: "PATCH /v1/agents/:id",
  deleteAgent: "DELETE /v1/agents/:id",
  restartAgent: "POST /v1/agents/:id/restart",
  listModels: "GET /v1/agents/:id/models",

  createThread: "POST /v1/threads",
  listThreads: "GET /v1/threads",
  getThread: "GET /v1/threads/:id",
  updateThread: "PATCH /v1/threads/:id",
  deleteThread: "DELETE /v1/threads/:id",
  followThread: "GET /v1/threads/:id/events",
  forkThread: "POST /v1/threads/:id/fork",
  compactThread: "POST /v1/threads/:id/compact",
  getControls: "GET /v1/threads/:id/controls",
  runCommand: "POST /v1/threads/:id/commands",
  getGoal: "GET /v1/threads/:id/goal",
  controlGoal: "POST /v1/threads/:id/goal",

  startTurn: "POST /v1/threads/:id/turns",
  listTurns: "GET /v1/threads/:id/turns",
  getTurn: "GET /v1/turns/:id",
  followTurn: "GET /v1/turns/:id/events",
  interruptTurn: "POST /v1/turns/:id/interrupt",
  steerTurn: "POST /v1/turns/:id/steer",
  getTurnChanges: "GET /v1/turns/:id/changes",
  getTurnDiff: "GET /v1/turns/:id/diff",
  restoreTurn: "POST /v1/turns/:id/restore",
  getSteer: "GET /v1/steers/:id",

  listDecisions: "GET /v1/decisions",
  getDecision: "GET /v1/decisions/:id",
  decide: "POST /v1/decisions/:id",

  createToken: "POST /v1/tokens",
  listTokens: "GET /v1/tokens",
  deleteToken: "DELETE /v1/tokens/:id",

  followEvents: "GET /v1/events",
  getEventsEnd: "GET /v1/events/end",
  getUsage: "GET /v1/usage",

  createWebhook: "POST /v1/webhooks",
  listWebhooks: "GET /v1/webhooks",
  getWebhook: "GET /v1/webhooks/:id",
  updateWebhook: "PATCH /v1/webhooks/:id",
  deleteWebhook: "DELETE /v1/webhooks/:id",
  listResends: "GET /v1/webhooks/:id/resends",

  listRuntimes: "GET /v1/runtimes",
  installRuntime: "POST /v1/runtimes/:id/install",
  getInstall: "GET /v1/installs/:id",
  followInstall: "GET /v1/installs/:id/events",
} as const;

/** The comment that ends a stream of server-sent events. */
export const END_OF_FEED = "end";

export type Method = "GET" | "POST" | "PATCH" | "PUT" | "DELETE";

/** The body of a PUT is a file's bytes. */
export function hasJsonBody(method: string): boolean {
  return method === "POST" || method === "PATCH";
}

export function routeOf(name: keyof typeof ROUTES): { readonly method: Method; readonly path: string } {
  const [method, path] = ROUTES[name].split(" ") as [Method, string];
  return { method, path };
}
