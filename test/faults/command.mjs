// Runs one of this folder's tests at full length: `command.mjs run SEED`, or `command.mjs leaks TURNS`.
import { execa } from "execa";

const [name, argument = name === "leaks" ? "10000" : String(Date.now())] = process.argv.slice(2);
console.log(name === "leaks" ? `${argument} turns` : `Seed: ${argument}`);
const args = ["run", "--project=all", `test/faults/${name}.test.ts`, "--disableConsoleIntercept"];
const options = { env: { LONG_RUN: argument }, stdio: "inherit", preferLocal: true, reject: false };
process.exitCode = (await execa("vitest", args, options)).exitCode ?? 1;
