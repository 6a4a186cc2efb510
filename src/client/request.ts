import { type Content, isStream, streamOf } from "../api/bytes.ts";
import type { OperationName } from "../api/operations/index.ts";
import { hasJsonBody, routeOf } from "../api/routes.ts";
import type { RequestOptions } from "../api/transport.ts";
import { DroverError, ErrorCode, errorFrom } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";

/** The service's URL without what people tend to add: spaces, a final slash, `/v1`. */
export function serviceUrl(url: string): string {
  const bare = url.trim().replace(/(\/+v1)*\/*$/, "");
  if (/^https?:\/\/[^/]/i.test(bare)) return bare;
  throw new DroverError("invalid_config", `The service's URL must start with http:// or https://, and it is "${url}".`);
}

export interface RequestParts extends RequestOptions {
  readonly base: string;
  readonly token: string;
  readonly name: OperationName;
  readonly input: object;
  readonly content?: Content;
}

export function buildRequest({
  base,
  token,
  name,
  input,
  content,
  signal,
  idempotencyKey,
}: RequestParts): [string, RequestInit] {
  const { method, path } = routeOf(name);
  const fields: JsonObject = { ...input };
  const url = path.replace(/:(\w+)/g, (_match, field: string) => {
    const value = fields[field];
    delete fields[field];
    // `.` and `..` would be taken as steps of the path, however they are escaped.
    if (typeof value === "string" && !/^\.{0,2}$/.test(value)) return encodeURIComponent(value);
    throw new DroverError("invalid_request", `Invalid request. ${field}: is required.`);
  });
  const headers: Record<string, string> = { authorization: `Bearer ${token.trim()}` };
  if (idempotencyKey !== undefined) headers["idempotency-key"] = encodeURI(idempotencyKey);
  if (content !== undefined) headers["content-type"] = "application/octet-stream";
  if (!hasJsonBody(method)) return [base + url + queryOf(fields), { method, headers, signal, ...bodyOf(content) }];
  headers["content-type"] = "application/json";
  return [base + url, { method, headers, signal, body: JSON.stringify(fields) }];
}

/** The error that the service threw. A reply that is not the service's own, such as a proxy's, is a plain `Error`. */
export async function errorOf(response: Response): Promise<Error> {
  const problem = (await response.json().catch(() => undefined)) as JsonObject | undefined;
  const code = ErrorCode.safeParse(problem?.code).data;
  if (!code) {
    const message = `the reply was HTTP ${response.status}`;
    return response.status >= 500 ? new Error(message) : notDrover(response, message);
  }
  return errorFrom({ code, message: String(problem?.detail), details: problem?.details as JsonObject | undefined });
}

/** A sign-in page or a single-page app answers any path with 200, and asking again would not change that. */
export async function requireType(response: Response, type: string): Promise<void> {
  const given = response.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
  if (given === type) return;
  await response.body?.cancel().catch(() => {});
  throw notDrover(response, `the reply was ${given ?? "of no type"}, not ${type}`);
}

function notDrover({ url }: Response, reason: string): DroverError {
  return new DroverError("service_unreachable", `${url} is not Drover: ${reason}.`);
}

function bodyOf(content: Content | undefined): RequestInit {
  if (content === undefined || !isStream(content)) return { body: content as RequestInit["body"] };
  // Unless it may follow no redirect and has no window, Node's fetch keeps a copy of all that it has sent.
  return { body: streamOf(content), duplex: "half", redirect: "error", window: null } as RequestInit;
}

function queryOf(fields: JsonObject): string {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length > 0
    ? `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]))}`
    : "";
}
