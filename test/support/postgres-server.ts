import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { chown, mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = 65534;

const places = [
  ...(process.env.PATH ?? "").split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
];
const initdb = places.map((place) => join(place, "initdb")).find(existsSync);
export const POSTGRES_BIN = initdb && dirname(realpathSync(initdb));

/** A server of the caller's own, on loopback. PostgreSQL refuses to run as root. */
export async function startPostgres({ durable = false } = {}) {
  const directory = await mkdtemp(join(tmpdir(), "drover-postgres-"));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) await chown(directory, NOBODY, NOBODY);
  const options = { ...user, cwd: directory, env: { LC_ALL: "C" }, extendEnv: false };
  const initial = ["-D", directory, "-U", "drover", "-E", "UTF8", "--auth=trust", "--no-sync"];
  await execa(join(POSTGRES_BIN, "initdb"), initial, options);
  const port = await freePort();
  const settings = {
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    fsync: durable,
    max_connections: 300,
  };
  const args = ["-D", directory, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];

  let server: ChildProcess;
  const start = () =>
    new Promise((resolve, reject) => {
      server = spawn(join(POSTGRES_BIN, "postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
      server.once("exit", (code) => reject(new Error(`PostgreSQL ended with ${code}.`)));
      createInterface(server.stderr).on("line", (line) => line.includes("ready to accept") && resolve(undefined));
    });
  /** As in a crash: nothing is flushed, and the next start must recover. */
  const crash = async () => void (server.kill("SIGQUIT") && (await once(server, "exit")));
  await start();
  return {
    url: `postgres://drover@127.0.0.1:${port}/postgres`,
    start,
    crash,
    close: () => crash().then(() => rm(directory, { recursive: true, force: true })),
  };
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}
