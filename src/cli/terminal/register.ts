import { type Command, Option } from "commander";
import { EXIT_HELP } from "../exit.ts";
import { withSettings } from "../flags.ts";

/** `run`, `chat` and `login`. Each loads its code when it runs, so that `--help` loads none. */
export function addTerminalCommands(program: Command): void {
  withThreadFlags(program.command("run"))
    .description("run one turn and print it")
    .argument("[prompt]", "default, or with -: read from stdin")
    .option("--json", "print each event as a line of JSON")
    .addHelpText(
      "after",
      "\nThe answer goes to stdout, and all else to stderr. With no terminal to ask on, approvals are denied.",
    )
    .addHelpText("after", EXIT_HELP)
    .action(async (runtime, prompt, flags) => (await import("../run.ts")).run({ runtime, prompt, ...flags }));

  withThreadFlags(program.command("chat"))
    .description("talk with an agent in the terminal")
    .addHelpText("after", "\nIn the chat, /help lists the commands.")
    .action(async (runtime, flags) => (await import("../chat.ts")).chat({ runtime, ...flags }));

  const alone = (flags: string, help: string): Option =>
    new Option(flags, help).conflicts(
      ["keyEnv", "tokenEnv", "status", "signOut"].filter((name) => name !== new Option(flags).attributeName()),
    );
  const login = program
    .command("login")
    .description("sign in to a runtime's vendor, for --credential to use")
    .argument("<runtime>", "such as codex")
    .option("--name <name>", "the name to keep it under (default: the runtime's)")
    .addOption(alone("--key-env <name>", "keep the API key in this variable instead"))
    .addOption(alone("--token-env <name>", "keep the long-lived sign-in token in this variable instead"))
    .addOption(alone("--status", "show the account and its quota"))
    .addOption(alone("--sign-out", "end the sign-in"))
    .option("--expose-to-agents", "accept that agents can read it, where the runtime cannot use the key broker");
  withReach(login).action(async (runtime, flags) => (await import("../login.ts")).login({ runtime, ...flags }));
}

function withThreadFlags(command: Command): Command {
  command
    .argument("[runtime]", "such as codex; not needed with --agent or an existing --thread")
    .option("--dir <directory>", "the project to work on (default: the current directory)")
    .option("--network <hosts>", "what commands may reach: none (the default), public, or hosts separated by commas")
    .addOption(
      new Option("--key-env <name>", "the environment variable that holds the API key").conflicts("credential"),
    )
    .option("--credential <name>", 'a sign-in or key that "drover login" has kept')
    .option("--base-url <url>", "the model endpoint, as the vendor's SDK would take it")
    .option("--model <model>", "default: the runtime's own")
    .option("--effort <effort>", "the model's reasoning effort")
    .option("--mode <mode>", "one of the runtime's permission modes, which decides what is asked")
    .option("--plan", "plan, and change no file unasked")
    .option("--no-plan", "leave plan mode")
    .addOption(
      new Option("--approvals <who>", "who answers approvals (default: ask)").choices(["ask", "allow", "deny"]),
    )
    .option("--thread <name>", "go on in the thread with this id or name, or begin one under this name")
    .option("--agent <id>", "begin a thread with an agent that exists")
    .addOption(
      new Option("--demo", "use a scripted model, which needs no key").conflicts([
        "url",
        "keyEnv",
        "credential",
        "baseUrl",
      ]),
    );
  return withReach(command);
}

function withReach(command: Command): Command {
  const url = new Option("--url <url>", "use the service at this address, with the token in DROVER_TOKEN");
  return withSettings(command.addOption(url.conflicts(["data", "cache", "allowUnisolated"])), [
    "data",
    "cache",
    "allowUnisolated",
  ]);
}
