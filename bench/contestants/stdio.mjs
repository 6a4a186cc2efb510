import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";

/** A program that speaks one JSON object a line. */
export function spawnLines({ command, args, env, cwd }, onMessage) {
  const child = spawn(command, args, { env, cwd, stdio: ["pipe", "pipe", "ignore"] });
  let isEnding = false;
  const exited = once(child, "exit").then(([code]) => isEnding || Promise.reject(new Error(`${command}: ${code}`)));
  let rest = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("{")) onMessage(JSON.parse(line));
  });
  return {
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    async end() {
      isEnding = true;
      child.stdin.end();
      await exited;
    },
  };
}

/** JSON-RPC over what `connect(onMessage)` gives. Notifications are events of `heard`, by method. */
export function connectRpc(connect) {
  const heard = new EventEmitter();
  const { send, end } = connect((message) =>
    message.method ? heard.emit(message.method, message.params) : heard.emit(`reply ${message.id}`, message),
  );
  let lastId = 0;
  return {
    heard,
    end,
    notify: (method) => send({ jsonrpc: "2.0", method }),
    async request(method, params) {
      const id = ++lastId;
      send({ jsonrpc: "2.0", id, method, params });
      const [{ result, error }] = await once(heard, `reply ${id}`);
      if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
      return result;
    },
  };
}

export function spawnRpc(launch) {
  return connectRpc((onMessage) => spawnLines(launch, onMessage));
}
