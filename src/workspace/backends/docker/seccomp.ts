import { RULES, type Rule } from "../syscalls.ts";

/** Linux's numbers, which are not those of a service on macOS. */
const ERRNO: Record<Rule["error"], number> = { EPERM: 1, ENOSYS: 38 };

/** The rules as an engine's profile. With no architecture listed, only the native one may make calls. */
export function seccompProfile(): string {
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
