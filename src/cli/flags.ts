import type { Command } from "commander";
import { flagOf, SETTING_NAMES, SETTINGS, type SettingName, variableOf } from "../config/settings.ts";

const PLACEHOLDERS = { text: "<value>", path: "<directory>", port: "<number>", count: "<number>", list: "<list>" };

/** Gives a command `--config` and the flags of these settings. `loadConfig` checks their values. */
export function withSettings(command: Command, names: readonly SettingName[] = SETTING_NAMES): Command {
  const notes = ["", "Each setting is also a key of the config file, and a variable such as DROVER_DATA."];
  command.option("--config <file>", "a .json file, or an .mjs file that can also hold drivers, tools and guards");
  for (const name of names) {
    const { kind, help } = SETTINGS[name];
    if (kind === "secret") notes.push(`${variableOf(name)}: ${help}`);
    else command.option(kind === "switch" ? flagOf(name) : `${flagOf(name)} ${PLACEHOLDERS[kind]}`, help);
  }
  return command.addHelpText("after", notes.join("\n"));
}
