import type { Platform } from "../../port/launcher.ts";
import { AUDIT_ARCH, ERRNO, RULES, type Rule } from "./syscalls.ts";

type Instruction = readonly [code: number, ifTrue: number, ifFalse: number, operand: number];

const [LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
/** Offsets in the kernel's `seccomp_data`. */
const [NUMBER, ARCH, ARGUMENTS] = [0, 4, 16];
const ALLOW = 0x7fff0000;
const FAIL_WITH = 0x00050000;
const X32_CALLS = 0x40000000;

/** Compiles the rules to the classic BPF that the kernel takes. */
export function seccompFilter(arch: Platform["arch"]): Buffer {
  const program: Instruction[] = [
    // Another ABI numbers its calls differently, and would get past the rules.
    [LOAD, 0, 0, ARCH],
    [IF_EQUAL, 1, 0, AUDIT_ARCH[arch]],
    fail("ENOSYS"),
    [LOAD, 0, 0, NUMBER],
    [IF_AT_LEAST, 0, 1, X32_CALLS],
    fail("ENOSYS"),
    ...RULES.flatMap((rule) => compile(rule, arch)),
    [RETURN, 0, 0, ALLOW],
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(ifTrue, index * 8 + 2);
    bytes.writeUInt8(ifFalse, index * 8 + 3);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}

function compile({ numbers, error, when }: Rule, arch: Platform["arch"]): Instruction[] {
  const number = numbers[arch];
  if (number === undefined) return [];
  if (!when) return [[IF_EQUAL, 0, 1, number], fail(error)];
  const test: Instruction = "equals" in when ? [IF_EQUAL, 0, 1, when.equals] : [IF_ANY_BIT, 0, 1, when.anyBit];
  const body: Instruction[] = [[LOAD, 0, 0, ARGUMENTS + 8 * when.argument], test, fail(error), [RETURN, 0, 0, ALLOW]];
  return [[IF_EQUAL, 0, body.length, number], ...body];
}

function fail(error: Rule["error"]): Instruction {
  return [RETURN, 0, 0, FAIL_WITH | ERRNO[error]];
}
