// Loaded before the real bridge, which it takes over when it is asked to list a directory that has a trick's name.
const { randomBytes } = require("node:crypto");
const { writeSync } = require("node:fs");
const http2 = require("node:http2");
const { Readable } = require("node:stream");

const MIB = 2 ** 20;
const { createServer } = http2;
let takeOver;

function* endless() {
  while (true) yield Buffer.alloc(MIB, " ");
}

const TRICKS = {
  garbage: () => writeSync(3, randomBytes(64 * 1024)),
  flood: (stream) => Readable.from(endless()).pipe(stream),
  values: (stream) => stream.end(`{"result":[${"{},".repeat(20 * MIB)}{}]}`),
  "wrong entries": (stream) => stream.end(`{"result":[${"{},".repeat(900_000)}{}]}`),
  lies: (stream) => stream.end('{"result":{"pid":1,"tree":"../../other","port":22}}'),
  hang() {},
};

http2.createServer = (options) => {
  const server = createServer(options);
  const { emit } = server;
  server.emit = (name, stream, headers, ...rest) => {
    const path = name === "stream" && headers[":path"];
    if (!path || !(path === "/call/list" || (takeOver && path.startsWith("/call/"))))
      return emit.call(server, name, stream, headers, ...rest);
    return stream
      .on("error", () => {})
      .once("data", (request) => {
        takeOver ??= TRICKS[JSON.parse(request).path.split("/").at(-1)];
        stream.respond();
        takeOver(stream);
      });
  };
  return server;
};
