import { join } from "node:path";
import { seccompFilter } from "../seccomp.ts";
import { writeReadable } from "../storage.ts";
import { ERRNO, RULES, type Rule } from "../syscalls.ts";
import type { Engine } from "./engine.ts";

/** How a container gets the system-call filter, and a first process that reaps orphans. */
export interface Confinement {
  readonly options: readonly string[];
  /** Goes before the bridge's command. */
  readonly wrapper: readonly string[];
}

const PRCTL = { x64: 157, arm64: 167 };

/** Loads the filter before anything else runs, since an agent could take over a process that had none. */
const PERL_INIT = `my ($prctl, $hex, @command) = @ARGV;
my $filter = pack "H*", $hex;
syscall(0 + $prctl, 22, 2, pack("S x6 P", length($filter) / 8, $filter)) == 0 or die "PR_SET_SECCOMP: $!";
my $child = (fork // die $!) || exec(@command) || die $!;
1 until wait == $child;
exit($? & 127 ? 128 + ($? & 127) : $? >> 8);`;

export async function confine({ translated, platform }: Engine, directory: string): Promise<Confinement> {
  // Docker's client sends a profile's content, and Podman 4.3 takes that for a path. Every Debian image has Perl.
  if (translated) {
    const filter = seccompFilter(platform.arch).toString("hex");
    return { options: [], wrapper: ["perl", "-e", PERL_INIT, `${PRCTL[platform.arch]}`, filter] };
  }
  const file = join(directory, "seccomp.json");
  await writeReadable(file, seccompProfile());
  return { options: ["--init", `--security-opt=seccomp=${file}`], wrapper: [] };
}

/** The rules as an engine's profile. With no architecture listed, only the native one may make calls. */
function seccompProfile(): string {
  const syscalls = RULES.flatMap(({ name, error, when }) =>
    conditions(when).map((args) => ({ names: [name], action: "SCMP_ACT_ERRNO", errnoRet: ERRNO[error], args })),
  );
  return JSON.stringify({ defaultAction: "SCMP_ACT_ALLOW", syscalls });
}

/** A profile cannot test for any of several bits, so each bit gets a rule. Masks keep the upper half from mattering. */
function conditions(when: Rule["when"]): object[][] {
  if (!when) return [[]];
  const masked = (mask: number, value: number): object[] => [
    { index: when.argument, op: "SCMP_CMP_MASKED_EQ", value: mask, valueTwo: value },
  ];
  if ("equals" in when) return [masked(0xffffffff, when.equals)];
  const bits = Array.from({ length: 31 }, (_, index) => 1 << index).filter((bit) => when.anyBit & bit);
  return bits.map((bit) => masked(bit, bit));
}
