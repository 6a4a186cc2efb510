import type { Owner } from "../storage.ts";
import type { Engine } from "./engine.ts";

/** The ids inside a container that stand for `owner` outside. Under a rootless Docker, only root does. */
export function identityOf({ client, rootless }: Engine, owner: Owner): Owner {
  return rootless && client === "docker" ? { uid: 0, gid: 0 } : owner;
}

export function userArguments({ client, rootless }: Engine, { uid, gid }: Owner): string[] {
  return [`--user=${uid}:${gid}`, ...(rootless && client === "podman" ? ["--userns=keep-id"] : [])];
}
