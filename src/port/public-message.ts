import { headBytes } from "./utf8.ts";

const MAX_BYTES = 2000;
/** Far more than survives the cut, so that a secret which straddles the cut is still seen whole. */
const SCANNED_CHARACTERS = 16 * MAX_BYTES;
const REDACTED = "[redacted]";

const URL_LIKE = /\b([a-z][a-z\d+.-]{0,31}):\/\/[^\s"<>`]+/gi;
const TRAILING_PUNCTUATION = /[.,;:!?)\]}']{1,8}$/;
const SECRETS: readonly RegExp[] = [
  /(?<=\bBearer\s{1,4})(?![a-z]{1,16}\b(?![-.~+/]\w))[\w.~+/-]+=*/gi,
  /(?<=\bAuthorization\\?["']?\s?[:=]\s?\\?["']?(?:Basic|Bearer|token)\s{1,4})[\w.~+/-]+=*/gi,
  /(?<=(?:api[-_]?key|token|secret|password)\\?["']?\s?[:=]\s?\\?["']?)[\w.~+/-]{8,}=*/gi,
  /\b(?:sk|xai|gsk|ghp|gho|ghs|ghu|github_pat|glpat)[-_][\w*-]{8,}/g,
  /\bAIza[\w-]{20,}/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
];

/**
 * Makes what an agent said fit to show and keep: URLs lose their credentials and queries, keys and bearer tokens go,
 * and a whole response body is cut short.
 */
export function publicMessage(message: string): string {
  const scanned = message.trim().slice(0, SCANNED_CHARACTERS).replace(URL_LIKE, bareUrl);
  const clean = SECRETS.reduce((text, secret) => text.replace(secret, REDACTED), scanned);
  const head = headBytes(clean, MAX_BYTES);
  return head.length < clean.length ? `${head}…` : clean;
}

function bareUrl(match: string, scheme: string): string {
  const punctuation = TRAILING_PUNCTUATION.exec(match)?.[0] ?? "";
  const text = match.slice(0, match.length - punctuation.length);
  if (!URL.canParse(text)) return `${scheme}://${REDACTED}${punctuation}`;
  return text.replace(/(?<=:\/\/)[^/?#]*@/, "").replace(/[?#].*/, "") + punctuation;
}
