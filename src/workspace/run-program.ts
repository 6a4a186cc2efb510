import type { Options, Result } from "execa";

/** Runs a program of the host's to its end. Execa loads on first use: it would add a fifth to every start. */
export async function runProgram<const Given extends Options = Record<never, never>>(
  program: string,
  args: readonly string[],
  options?: Given,
): Promise<Result<Given>> {
  const { execa } = await import("execa");
  return execa(program, args, options) as Promise<unknown> as Promise<Result<Given>>;
}
