import {
  constants,
  existsSync,
  lstatSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { INSIDE } from "../layout.ts";
import { isWithin, type Mount } from "../mounts.ts";

/** The host's programs, as a workspace gets them. */
export interface System {
  readonly mounts: readonly Mount[];
  /** Small files. Bubblewrap copies one faster than it mounts it. */
  readonly files: readonly string[];
  readonly links: readonly { readonly path: string; readonly to: string }[];
  readonly node: string;
  readonly shell: string;
}

const TOP_LEVEL = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];

/** What programs in `/usr` need from `/etc`. None of it is private. */
const SHARED_ETC =
  /^(alternatives|ld\.so\.(cache|conf|conf\.d)|ld-musl-.*|os-release|debian_version|localtime|protocols|services|mime\.types|terminfo|fonts|crypto-policies|java.*|python3.*)$/;
const CERTIFICATES = [
  "/etc/ssl/certs",
  "/etc/ssl/cert.pem",
  "/etc/ssl/openssl.cnf",
  "/etc/ca-certificates/extracted",
  "/etc/pki/ca-trust/extracted",
  "/etc/pki/tls/certs",
  "/etc/pki/tls/cert.pem",
];

export function findSystem(node = process.execPath): System {
  const etc = readdirSync("/etc").flatMap((name) => (SHARED_ETC.test(name) ? `/etc/${name}` : []));
  const shared = [...TOP_LEVEL, ...etc, ...CERTIFICATES].filter((path) => existsSync(path));
  // Where `localtime` is no link, every Node and Bun compares it with each zone's file as it starts.
  const linked = shared.filter(
    (path) => lstatSync(path).isSymbolicLink() && (TOP_LEVEL.includes(path) || isWithin(realpathSync(path), "/usr")),
  );
  const files = shared.filter((path) => !linked.includes(path) && isPublicFile(statSync(path)));
  const runtime = nodeRuntime(node);
  return {
    files,
    mounts: [
      ...shared
        .filter((path) => !linked.includes(path) && !files.includes(path))
        .map((path) => ({ source: path, target: path })),
      ...runtime.mounts,
    ],
    links: [
      ...linked.map((path) => ({ path, to: TOP_LEVEL.includes(path) ? readlinkSync(path) : realpathSync(path) })),
      ...runtime.links,
    ],
    node: runtime.node,
    shell: existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh",
  };
}

/** A copy would not keep a narrower mode. */
function isPublicFile(stats: Stats): boolean {
  return stats.isFile() && (stats.mode & constants.S_IROTH) !== 0;
}

/** Node may be installed in a home directory, as by nvm. Then it comes in with its libraries and npm, and nothing else. */
function nodeRuntime(node: string): Omit<System, "shell" | "files"> {
  const inside = `${INSIDE.node}/bin/node`;
  if (isWithin(node, "/usr")) return { mounts: [], links: [{ path: inside, to: node }], node: inside };
  const lib = join(dirname(node), "../lib");
  const libraries = existsSync(lib) ? readdirSync(lib).filter((name) => /\.so\.\d+$/.test(name)) : [];
  const extras = [...libraries, "node_modules/npm"].filter((name) => existsSync(join(lib, name)));
  const commands = extras.includes("node_modules/npm") ? ["npm", "npx"] : [];
  return {
    mounts: [
      { source: node, target: inside },
      ...extras.map((name) => ({ source: join(lib, name), target: `${INSIDE.node}/lib/${name}` })),
    ],
    links: commands.map((name) => ({
      path: `${INSIDE.node}/bin/${name}`,
      to: `../lib/node_modules/npm/bin/${name}-cli.js`,
    })),
    node: inside,
  };
}
