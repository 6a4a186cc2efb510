/** What the benchmark uses that the package does not export. `run.mjs` builds it into `dist/bench.js`. */

export { scripting as geminiScripting } from "../../drivers/acp/presets/gemini/scripting.ts";
export { launchOpenCode } from "../../drivers/acp/presets/opencode/launch.ts";
export { scripting as openCodeScripting } from "../../drivers/acp/presets/opencode/scripting.ts";
export { spawnOptions as launchClaude } from "../../drivers/claude-code/launch.ts";
export { agentLaunch as launchCodex } from "../../drivers/codex/launch.ts";
export { launch as launchGrok } from "../../drivers/grok/launch.ts";
export { builtinDrivers, demoScriptings } from "../../src/builtin-drivers.ts";
export { newId } from "../../src/host/ids.ts";
export { SQLITE_FILE } from "../../src/host/open-data.ts";
export { unsavedThread } from "../../src/host/scope.ts";
export { silentLogger } from "../../src/port/log.ts";
export { openSqlite } from "../../src/store/sqlite/index.ts";
export { installBubblewrap } from "../../src/workspace/backends/index.ts";
export { removeTree } from "../../src/workspace/backends/storage.ts";
export { Installer } from "../../src/workspace/installer.ts";
export { POSTGRES_BIN, startPostgres } from "../../test/support/postgres-server.ts";
