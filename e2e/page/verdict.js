// @ts-check
// Finds why a step was held, approves it for all that, and asks for a change of the whole plan.
import assert from "node:assert/strict";
import { errand, see, visit, withChromium } from "./chromium.js";
import { inspect } from "./inspect.js";

const [held, plan] = errand.Views;
const screens = [{ width: 1280, height: 720 }, { width: 390, height: 664 }]; // what a laptop and a phone leave to a page

/** Each has the words that name it, its line of code, and what stands there. */
const problems = [
  ["a refund lowers the total", 'test("a refund lowers the total"', /700 !== 300/],
  ["A coupon of 150%", "100 - coupon.percent", /-500 !== 0[^]*generous\.test\.js[^]*none is over 100%/],
  ["No test runs it", "return sum - coupon.cents", /No test runs it/],
];

/** @param {import("playwright-core").Locator} element */
const isOnScreen = (element) => element.evaluate((e) => e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight);

/** @param {import("./chromium.js").Page} page @param {string} link */
async function findProblems(page, link) {
  for (const screen of screens) {
    await page.setViewportSize(screen);
    await visit(page, link);
    for (const [name, code, note] of problems) {
      await page.evaluate(() => scrollTo(0, 0));
      const entry = page.locator(".reading a", { hasText: name }).first();
      assert.ok((await entry.count()) && (await isOnScreen(entry)), `"${name}" is not on the first screen at ${screen.width}`);
      await entry.click();
      const line = page.locator("tr:target");
      assert.ok((await line.innerText()).includes(code) && (await isOnScreen(line)), `"${name}" does not lead to its line`);
      assert.match(await page.locator("tr:target + tr").innerText(), note);
    }
  }
  const marginOf = (/** @type {string} */ code) => page.locator("tr.added", { hasText: code }).getByRole("img").innerText();
  assert.deepEqual([await marginOf("100 - coupon.percent"), await marginOf("sum - coupon.cents")], ["✓", "!"]);
}

await withChromium(async (open) => {
  const page = await open();
  await page.goto(errand.PairingLink);
  assert.deepEqual(await inspect(page, held), []);
  await findProblems(page, held.URL);
  assert.match(await page.locator("#facts").innerText(), /Cost\s+\$0\.41\s+Reviewer\s+scripted, \d+s; cost \$0\.\d\d/);

  await page.getByRole("button", { name: "Approve" }).click();
  await see(page, "Ready to merge");
  assert.deepEqual(await inspect(page, plan), []);
  await visit(page, plan.URL);
  assert.match(await page.locator("#delivery").innerText(), /README\.md, which it did not change[^]*1 of 2 criteria/);
  await findProblems(page, plan.URL);
  await page.getByRole("button", { name: "Make it an issue" }).click();
  await see(page, "It is the issue");

  await page.locator("tr.added", { hasText: "Math.abs" }).getByRole("link").click();
  await page.getByLabel("Your comment on line 4").fill("Refunds must count.");
  await page.getByRole("button", { name: "Keep comment" }).click();
  await see(page, "With 1 comment");
  await page.getByRole("button", { name: "Request changes" }).click();
  await see(page, "Review changes");
});
