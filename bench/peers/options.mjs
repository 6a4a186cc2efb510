/** Drover's tuning of Claude Code, as the options of Anthropic's SDK. */
export function claudeOptions({ args }) {
  const flag = (name) => args.find((arg) => arg.startsWith(`--${name}=`)).slice(name.length + 3);
  return {
    tools: flag("tools").split(","),
    settings: JSON.parse(flag("settings")),
    settingSources: [],
    strictMcpConfig: true,
  };
}

/** What opens a session of an ACP adapter. */
export function acpSession({ runtime, launch }) {
  return {
    cwd: launch.cwd,
    _meta: runtime === "claude-code" ? { claudeCode: { options: claudeOptions(launch) } } : {},
  };
}
