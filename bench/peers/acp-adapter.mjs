import { acpClient } from "../contestants/acp-wire.mjs";
import { spawnRpc } from "../contestants/stdio.mjs";
import { acpSession } from "./options.mjs";

export function start(setUp) {
  return acpClient(() => spawnRpc({ command: setUp.adapter, cwd: setUp.launch.cwd }), acpSession(setUp));
}
