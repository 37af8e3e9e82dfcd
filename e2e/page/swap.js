// @ts-check
// Aims at one permission's Allow, while another takes its turn.
import assert from "node:assert/strict";
import { cue, errand, see, withChromium } from "./chromium.js";

await withChromium(async (open) => {
  const page = await open();
  await page.goto(errand.PairingLink);
  await page.goto(errand.Views[0].URL);
  const allow = page.getByRole("button", { name: "Allow" });
  await allow.hover();
  await cue("settle");
  await see(page, "What there is to decide has changed");
  await page.mouse.down();
  await page.mouse.up();
  assert.equal(await allow.and(page.locator(":enabled")).count(), 0);

  await page.getByRole("link", { name: "show it" }).click();
  await page.locator(".notice", { hasText: "rm -rf data" }).getByRole("button", { name: "Deny" }).click();
  await see(page, "Try 2 of");
  await see(page, "in the same way as the next");
});
