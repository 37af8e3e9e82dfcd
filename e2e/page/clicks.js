// @ts-check
// Double-clicks every kind of decision.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { errand, see, withChromium } from "./chromium.js";

/** Resolved after the second click of a pair. */
let clicks = Promise.withResolvers();

/** @param {import("./chromium.js").Page} page @param {string} name @param {number} secondCount 1 for two clicks that the system does not take for a pair */
async function doubleClick(page, name, secondCount) {
  const button = page.getByRole("button", { name }).first();
  await button.hover();
  clicks = Promise.withResolvers();
  const arrived = page.waitForEvent("load");
  await page.mouse.down();
  await page.mouse.up();
  await sleep(120);
  await page.mouse.down({ clickCount: secondCount });
  await page.mouse.up({ clickCount: secondCount });
  clicks.resolve(undefined);
  await arrived;
  assert.doesNotMatch(await page.title(), /did not work/);
}

await withChromium(async (open) => {
  const page = await open();
  await page.goto(errand.PairingLink);
  await page.goto(errand.Views[0].URL);
  // Held replies keep the page there for a second click, which sends the form again.
  let sent = 0;
  await page.route("**/*", async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    sent++;
    const response = await route.fetch({ maxRedirects: 0 });
    await clicks.promise;
    await route.fulfill({ response }).catch(() => {}); // the browser has given up the first
  });
  await doubleClick(page, "Accept and run", 1);
  await page.getByRole("link", { name: "Run of A" }).click();
  await doubleClick(page, "Allow", 1);
  await page.getByLabel("Or tell the agent what to change").fill("Make it 2.");
  await doubleClick(page, "Request changes", 1);
  await see(page, "Changes since your review");
  await doubleClick(page, "Approve", 1);
  await see(page, "git merge gate/");
  assert.ok(sent > 4, "no form was sent twice");
  await page.unrouteAll({ behavior: "wait" });

  // A quick reply puts the next item's button under the second click.
  await page.getByRole("link", { name: "Inbox" }).click();
  await doubleClick(page, "Dismiss", 2);
  await page.getByRole("button", { name: "Dismiss" }).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await see(page, "You dismissed");
});
