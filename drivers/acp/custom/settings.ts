import { z } from "zod";

/** The kernel takes no NUL in an argument or a variable. */
const Argument = z
  .string()
  .max(16 * 1024)
  .refine((text) => !text.includes("\0"), "must hold no NUL character");

/** A registry package at one version, so that every workspace runs the same code. */
export const NPM_SPEC = /^((?:@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*)@(\d+\.\d+\.\d+(?:-[\w.-]+)?)$/;

const Route = z
  .string()
  .trim()
  .regex(/^(GET|POST) \/[^\s*]*\*?$/, 'must be GET or POST and a path, such as "POST /chat/completions"');

const HomeFile = z
  .string()
  .trim()
  .regex(/^(?!\/)(?!(.*\/)?\.\.(\/|$)).+$/, "must be a path inside the agent's home");

export const SignIn = z.strictObject({
  method: z.string().trim().min(1).describe("The id of the agent's auth method."),
  hosts: z.array(z.string().trim().min(1)).max(64).describe("All that it may reach while it signs in."),
  files: z.array(HomeFile).min(1).max(16).describe("Where it keeps the login, relative to its home."),
});
export type SignIn = z.infer<typeof SignIn>;

export const AcpSettings = z.strictObject({
  command: Argument.trim()
    .min(1)
    .describe("The agent's program: a path in the workspace, a name on its PATH, or a bin of the npm package."),
  args: z.array(Argument).max(128).optional().describe("{{baseUrl}} and {{apiKey}} stand for the key broker."),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/), Argument)
    .optional()
    .describe("{{baseUrl}} and {{apiKey}} stand for the key broker. Put no real key here."),
  npm: z
    .string()
    .trim()
    .regex(NPM_SPEC, 'must be a package and an exact version, such as "some-agent@1.2.3"')
    .optional()
    .describe("A package to install on first use and make visible in the workspace."),
  routes: z.array(Route).max(64).optional().describe("What the broker forwards. Default: the usual model APIs."),
  authMethod: z.string().trim().min(1).optional().describe("The id of an auth method to use before the first session."),
  signIn: SignIn.optional().describe("How a person signs in to the agent's vendor."),
  sharedProcess: z.boolean().optional().describe("The agent keeps sessions apart, so one process serves all threads."),
  clientTools: z.boolean().optional().describe("Offer the client's file and terminal methods. Default: true."),
});
export type AcpSettings = z.infer<typeof AcpSettings>;

/** An ACP agent as a runtime of its own. */
export const AcpDefinition = AcpSettings.extend({
  runtime: z
    .string()
    .trim()
    .regex(/^[a-z][a-z\d_-]*$/, "must be lower-case letters, digits, - and _"),
  title: z.string().trim().min(1).optional(),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The endpoint for agents that name none."),
});
export type AcpDefinition = z.infer<typeof AcpDefinition>;
