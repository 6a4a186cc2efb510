import { z } from "zod";
import { Id } from "../../resources/common.ts";

const RemoteUrl = z
  .url({ protocol: /^https?$/, error: "Expected an http:// or https:// URL" })
  .refine(
    (url) => !/^[^/]*\/\/[^/]*@|[?#']/.test(url),
    "must hold no user, password, query or quote. Store the token as a credential, and give its credentialId",
  );

/** What git takes for a ref, and can never take for an option or a refspec. */
export const RefName = z
  .string()
  .max(255)
  .regex(/^(?![-+/])(?!.*\.\.)[^\p{Cc}\s~^:?*[\\]+$/u, "must be the name of a git ref");

const accessFields = {
  credentialId: Id.optional().describe("A credential whose `apiKey` is the token. It is added outside the workspace."),
  username: z
    .string()
    .regex(/^[^:\p{Cc}]+$/u)
    .optional()
    .describe("Sent with the token, by HTTP basic authentication."),
};

export const GitSource = z
  .strictObject({
    git: RemoteUrl.describe("The repository's URL."),
    ref: RefName.optional().describe("A branch, a tag, a commit or a full ref. Default: the repository's own default."),
    depth: z.int().min(1).optional().describe("How many commits of history to fetch. Default: all."),
    ...accessFields,
  })
  .describe("A repository to clone as the project. Commands can fetch from it whatever `network` says.");
export type GitSource = z.infer<typeof GitSource>;

const registryFields = {
  url: RemoteUrl,
  paths: z
    .array(z.string().startsWith("/"))
    .max(16)
    .optional()
    .describe("Other paths of its host that hold its files."),
  ...accessFields,
};

export const PackageRegistry = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("npm"),
    scope: z
      .string()
      .regex(/^@[\w.-]+$/)
      .optional()
      .describe("Such as `@acme`. Default: it serves every package."),
    ...registryFields,
  }),
  z.strictObject({ kind: z.literal("pip"), ...registryFields }),
  z.strictObject({
    kind: z.literal("http"),
    env: z
      .string()
      .regex(/^[A-Za-z_]\w*$/)
      .describe("The variable that holds its URL inside, such as `GOPROXY`."),
    ...registryFields,
  }),
]);
export type PackageRegistry = z.infer<typeof PackageRegistry>;
