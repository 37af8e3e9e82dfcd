// @ts-check
// Asks for a change of one line, and reviews it.
import assert from "node:assert/strict";
import { errand, see, withChromium } from "./chromium.js";

await withChromium(async (open) => {
  const page = await open();
  await page.goto(errand.PairingLink);
  await page.goto(errand.Views[0].URL);
  const comment = page.getByLabel("Or tell the agent what to change");
  await comment.fill("Spell out row 30.");
  await page.getByRole("link", { name: "The diff goes on" }).click();
  await page.getByRole("link", { name: "Back to the review" }).first().click();
  await page.waitForURL(/#file-/);
  assert.equal(await comment.inputValue(), "Spell out row 30.");
  assert.match(await page.locator(":target").innerText(), /^b\.txt/);

  await page.getByRole("button", { name: "Request changes" }).click();
  await see(page, "Changes since your review");
  assert.deepEqual(await page.locator("#changes mark").allInnerTexts(), ["30", "thirty"]);
  assert.equal(await page.locator("#changes tr.added").count(), 1);
  assert.equal(await page.locator("#earlier blockquote").innerText(), "Spell out row 30.");
  await page.getByText("What the agent showed then").click();
  await page.waitForFunction(() => document.querySelector("#earlier")?.querySelector("img")?.naturalWidth === 900);

  await page.getByRole("link", { name: "Show the whole diff" }).click();
  await see(page, "row 61");
});
