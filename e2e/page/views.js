// @ts-check
// Inspects every view.
import assert from "node:assert/strict";
import { errand, withChromium } from "./chromium.js";
import { inspect } from "./inspect.js";

await withChromium(async (open) => {
  const page = await open();
  const faults = await inspect(page, { Name: "unpaired", URL: errand.Views[0].URL, Says: "gate open" });
  await page.goto(errand.PairingLink);
  for (const view of errand.Views) faults.push(...(await inspect(page, view)));
  assert.deepEqual(faults, []);
});
