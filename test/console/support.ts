import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../src/workspace/backends/find-program.ts";
import { CONTROLS } from "../support/controls.ts";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";

const executablePath = (await findProgram("chromium")) ?? (await findProgram("chromium-browser"));
let browser: Browser;

/** Declares tests that need Chromium, or names them as left out. They use the console that was last built. */
export function withBrowser(what: string, declare: () => void) {
  if (!executablePath) {
    const message = `Left out: ${what}. It needs chromium on PATH.`;
    if (process.env.DROVER_TEST_ALL) throw new Error(message);
    process.stderr.write(`${message}\n`);
    return test.skip(what);
  }
  describe(what, () => {
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, env: { PATH: process.env.PATH } });
    });
    afterAll(() => browser.close());
    declare();
  });
}

/** A puppet show with a page on it. The test fails if the page throws, breaks its policy or asks another origin. */
export async function openConsole({ context: options = {}, ...showOptions } = {}) {
  const show = await startPuppetShow({ transport: "http", capabilities: CONTROLS, ...showOptions });
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  await context.route(
    (url) => url.origin !== show.url,
    (route) => faults.push(route.request().url()) && route.abort(),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const visit = async (hash = `#/threads/${show.thread.id}`) => {
    await page.goto(`${show.url}/#token=${TOKEN}`);
    await page.getByRole("heading", { name: "Agents" }).waitFor();
    await page.goto(`${show.url}/${hash}`);
  };
  const button = (name) => page.getByRole("button", { name, exact: typeof name === "string" });
  const sees = (text) => page.getByRole("main").getByText(text).first().waitFor();
  /** Types a message, and returns the driver's end of its turn. */
  const send = async (text) => {
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
    return show.puppet.next();
  };
  return { ...show, page, visit, button, sees, send };
}
