import type { Platform } from "../../port/launcher.ts";

/** A system call that fails in every container. */
export interface Rule {
  readonly name: string;
  readonly numbers: Partial<Record<Platform["arch"], number>>;
  readonly error: keyof typeof ERRNO;
  /** Absent: it always fails. */
  readonly when?: { readonly argument: number } & ({ readonly anyBit: number } | { readonly equals: number });
}

/** Linux's numbers, which are not those of a service on macOS. */
export const ERRNO = { EPERM: 1, ENOSYS: 38, EOPNOTSUPP: 95 } as const;

export const AUDIT_ARCH = { x64: 0xc000003e, arm64: 0xc00000b7 } as const;

const SETUID_OR_SETGID = 0o6000;
/** Character and block devices have this bit of the file type; regular files, pipes and sockets do not. */
const DEVICE = 0o20000;
const VSOCK = 40;
const NEW_USER_NAMESPACE = 0x10000000;

export const RULES: readonly Rule[] = [
  // A setuid file or a device node in the project would keep its power on the host.
  refuseBits("chmod", [90], 1, SETUID_OR_SETGID),
  refuseBits("fchmod", [91, 52], 1, SETUID_OR_SETGID),
  refuseBits("fchmodat", [268, 53], 2, SETUID_OR_SETGID),
  refuseBits("fchmodat2", [452, 452], 2, SETUID_OR_SETGID),
  refuseBits("creat", [85], 1, SETUID_OR_SETGID),
  refuseBits("open", [2], 2, SETUID_OR_SETGID),
  refuseBits("openat", [257, 56], 3, SETUID_OR_SETGID),
  refuseBits("mknod", [133], 1, SETUID_OR_SETGID | DEVICE),
  refuseBits("mknodat", [259, 33], 2, SETUID_OR_SETGID | DEVICE),
  // A user namespace gives capabilities back, and with them mounts and file capabilities.
  refuseBits("clone", [56, 220], 0, NEW_USER_NAMESPACE),
  refuseBits("unshare", [272, 97], 0, NEW_USER_NAMESPACE),
  // These keep their arguments where a filter cannot look. Programs fall back to the calls above.
  hide("clone3", [435, 435]),
  hide("openat2", [437, 437]),
  hide("io_uring_setup", [425, 425]),
  // It could take a whole disk between two looks of the disk guard. Programs write instead, as on NFS 3.
  { name: "fallocate", numbers: { x64: 285, arm64: 47 }, error: "EOPNOTSUPP" },
  // No namespace separates these from the host.
  { name: "socket", numbers: { x64: 41, arm64: 198 }, error: "EPERM", when: { argument: 0, equals: VSOCK } },
  hide("add_key", [248, 217]),
  hide("request_key", [249, 218]),
  hide("keyctl", [250, 219]),
  hide("syslog", [103, 116]),
  hide("bpf", [321, 280]),
  hide("perf_event_open", [298, 241]),
  hide("userfaultfd", [323, 282]),
];

type Numbers = readonly [x64: number, arm64?: number];

function refuseBits(name: string, [x64, arm64]: Numbers, argument: number, anyBit: number): Rule {
  return { name, numbers: { x64, arm64 }, error: "EPERM", when: { argument, anyBit } };
}

function hide(name: string, [x64, arm64]: Numbers): Rule {
  return { name, numbers: { x64, arm64 }, error: "ENOSYS" };
}
