import { EventEmitter, on } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { AppServer } from "../../../drivers/codex/app-server.ts";
import { deferred } from "../../../src/port/deferred.ts";

/** Stands in for the CLI until the test ends, for the orders of events that the real one can't be made to produce. */
export function fakeCodex() {
  const inbox = new EventEmitter();
  const queues = new Map();
  const queue = (key) => queues.get(key) ?? queues.set(key, on(inbox, key)).get(key);
  const take = async (key) => (await queue(key).next()).value[0];
  let output: PassThrough;
  let requests = 0;

  const send = (message) => output.write(`${JSON.stringify(message)}\n`);
  const fake = {
    /** The scopes of the processes, in the order of their starts. */
    scopes: [],
    /** Replies that need no help from the test. */
    replies: {
      initialize: { userAgent: "drover/0.177.4" },
      "thread/start": { thread: { id: "root" } },
    },
    notify: (method, params) => send({ method, params: { threadId: "root", ...params } }),

    /** The driver's next request with this method. */
    async next(method) {
      const { id, params } = await take(method);
      return {
        params,
        reply: (result = {}) => send({ id, result }),
        refuse: (message) => send({ id, error: { code: -32600, message } }),
      };
    },

    /** Sends the driver a request. */
    ask(method, params) {
      const id = requests++;
      send({ id, method, params: { threadId: "root", ...params } });
      return { id, response: take(`reply ${id}`) };
    },

    turn(turnId, threadId = "root") {
      const notify = (method, params) => fake.notify(method, { threadId, turnId, ...params });
      return {
        notify,
        start: () => notify("turn/started", { turn: { id: turnId, status: "inProgress" } }),
        say: (text) => notify("item/completed", { item: { type: "agentMessage", id: text, text } }),
        end: (status = "completed") => notify("turn/completed", { turn: { id: turnId, status } }),
      };
    },

    /** Accepts the driver's next `turn/start`. */
    async accept(turnId) {
      const { params, reply } = await fake.next("turn/start");
      reply({ turn: { id: turnId } });
      const turn = fake.turn(turnId);
      turn.start();
      return { ...turn, params };
    },
  };

  function spawn() {
    const [stdin, stdout, exited] = [new PassThrough(), new PassThrough(), deferred()];
    output = stdout;
    createInterface({ input: stdin })
      .on("line", (line) => {
        const message = JSON.parse(line);
        const key = message.method ?? `reply ${message.id}`;
        queue(key);
        if (fake.replies[key]) send({ id: message.id, result: fake.replies[key] });
        else inbox.emit(key, message);
      })
      .on("close", () => {
        stdout.end();
        exited.resolve(fake.scopes.at(-1).signal.reason);
      });
    return { stdin, stdout, exited: exited.promise };
  }

  const { start } = AppServer;
  const spy = vi.spyOn(AppServer, "start").mockImplementation((options) => {
    fake.scopes.push(Object.assign(options.scope, { spawn }));
    return start(options);
  });
  onTestFinished(() => spy.mockRestore());
  return fake;
}
