#!/usr/bin/env node
import { Command, Option } from "commander";
import { VERSION } from "../version.ts";
import { EXIT, reportError } from "./exit.ts";
import { withSettings } from "./flags.ts";
import { addTerminalCommands } from "./terminal/register.ts";

// Each command loads its code when it runs, so that `--help` loads none.
const program = new Command("drover")
  .description("Runs coding agents in container workspaces, behind one API and one event stream.")
  .version(VERSION)
  .showHelpAfterError('See "drover help".')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.usage));

withSettings(program.command("serve"))
  .description("serve the HTTP API")
  .action(async (flags) => (await import("./serve.ts")).serve(flags));

addTerminalCommands(program);

withSettings(program.command("setup"), ["cache", "allowUnisolated"])
  .description("install the pinned CLIs, and bubblewrap or the workspace image")
  .argument("[runtimes...]", "default: those of the demo")
  .option("-y, --yes", "install without asking")
  .addOption(new Option("--backend <name>", "default: the first that works").choices(["bubblewrap", "docker"]))
  .option("--image <name>", "build the workspace image under this name, with the CLIs in it")
  .action(async (runtimes, options) => (await import("./setup.ts")).setup({ runtimes, ...options }));

withSettings(program.command("move-to-postgres"), ["data", "database"])
  .description("copy a stopped service's SQLite store into an empty PostgreSQL database")
  .action(async (flags) => (await import("./move-to-postgres.ts")).moveToPostgres(flags));

withSettings(program.command("doctor"), ["data", "cache", "allowUnisolated"])
  .description("check the container backends and the CLIs")
  .action(async (options) => (await import("./doctor.ts")).doctor(options));

await program.parseAsync().catch(reportError);
