import { Failure, type FailureKind } from "../port/errors.ts";

const WORDINGS: readonly [RegExp, FailureKind][] = [
  [/context[ _](?:length|window|size)|maximum context|prompt is too long/i, "context_overflow"],
  [/rate[ _-]?limit|too many requests|(?<!dis[ck] )quota exceeded|exceeded your current quota/i, "rate_limited"],
  // Rate limits speak of too many tokens as well, so these words count only after theirs.
  [/too many (?:input )?tokens|input token count.{0,40}exceeds/i, "context_overflow"],
  [/unauthorized|(?:invalid|incorrect) api[ _-]?key|api key not valid/i, "auth_required"],
];

/** The failure that a model provider's words stand for. Use it only where there is no code or status to go by. */
export function failureKindOfMessage(message: string): FailureKind | undefined {
  return WORDINGS.find(([wording]) => wording.test(message))?.[1];
}

export function commandUnavailable(name: string): Failure {
  return new Failure("command_unavailable", `This agent has no command "${name}".`);
}
