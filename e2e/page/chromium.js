// @ts-check
// What the scripts share: their errand from the Go test, and a browser that is watched.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{Name: string, URL: string, Says: string}} View */
/** @typedef {{Chromium: string, PairingLink: string, Views: View[], Screenshots?: string}} Errand */

const input = createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();

export const errand = /** @type {Errand} */ (JSON.parse((await lines.next()).value));

/** Has the Go test do something, and waits until it has. @param {string} name */
export async function cue(name) {
  console.log(name);
  await lines.next();
}

/** Opens a page once memory has added to it, so that nothing moves later. @param {Page} page @param {string} link */
export async function visit(page, link) {
  do await page.goto(link);
  while (await page.locator("main[data-pending=true]").count());
}

/** @param {Page} page @param {string} words */
export const see = (page, words) => page.getByText(words).filter({ visible: true }).first().waitFor();

/**
 * Fails if a page throws, breaks the content security policy or asks for anything outside Gate.
 * @param {(open: (options?: import("playwright-core").BrowserContextOptions) => Promise<Page>) => Promise<void>} use
 */
export async function withChromium(use) {
  const browser = await chromium.launch({ executablePath: errand.Chromium, args: ["--disable-gpu", "--disable-quic"] });
  /** @type {string[]} */
  const problems = [];
  try {
    await use(async (options) => {
      const page = await browser.newPage(options);
      page.setDefaultTimeout(180_000); // only ends a test that would hang
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && problems.push(message.text()));
      page.on("request", (request) => new URL(request.url()).origin !== new URL(errand.PairingLink).origin && problems.push(request.url()));
      return page;
    });
  } finally {
    input.close();
    process.stdin.destroy();
    await browser.close();
  }
  assert.deepEqual(problems, []);
}
