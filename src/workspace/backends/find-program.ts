import { which } from "../bridge/files.ts";
import { SYSTEM_PATH } from "./layout.ts";

/** Looks along the service's `PATH`. A relative entry could lie in a project, where an agent writes. */
export async function findProgram(command: string): Promise<string | undefined> {
  const directories = (process.env.PATH ?? SYSTEM_PATH).split(":").filter((entry) => entry.startsWith("/"));
  return (
    (await which({ command, directories: directories.filter((entry) => !entry.includes("/node_modules/")) })) ??
    undefined
  );
}
