import { createInterface } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { Scope } from "../../src/process/scope.ts";

/**
 * Sits on the pipes of the real CLIs that start from now until the test ends. `rewrite` turns each line of a CLI's
 * into the chunks that its driver reads.
 */
export function wiretap(rewrite = (line) => [`${line}\n`]) {
  const taps = [];
  const { spawn } = Scope.prototype;
  const spy = vi.spyOn(Scope.prototype, "spawn").mockImplementation(async function (options) {
    const process = await spawn.call(this, options);
    const [sent, received] = [[], []];
    // In object mode, no two chunks are joined.
    const stdout = new PassThrough({ objectMode: true });
    createInterface({ input: process.stdout })
      .on("line", (line) => {
        if (line.startsWith("{")) received.push(JSON.parse(line));
        for (const chunk of rewrite(line)) stdout.write(Buffer.from(chunk));
      })
      .on("close", () => stdout.end());
    const stdin = new Writable({
      write(chunk, _encoding, done) {
        sent.push(
          ...String(chunk)
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line)),
        );
        process.stdin.write(chunk, () => done());
      },
      final: (done) => void process.stdin.end(() => done()),
    });
    const inject = (message) => stdout.write(Buffer.from(`${JSON.stringify(message)}\n`));
    taps.push({ sent, received, inject, scope: this });
    return { ...process, stdin, stdout };
  });
  onTestFinished(() => spy.mockRestore());
  return taps;
}
