// @ts-check
// Looks at every view in light and dark, wide and narrow.
import assert from "node:assert/strict";
import path from "node:path";
import axe from "axe-core";
import { errand, withChromium } from "./chromium.js";

const looks = /** @type {const} */ ([
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 320 },
]);

/** @type {string[]} */
const faults = [];

/** @param {import("./chromium.js").Page} page @param {import("./chromium.js").View} view */
async function inspect(page, view) {
  await page.goto(view.URL);
  assert.ok((await page.locator("main").innerText()).includes(view.Says), `${view.Name} does not say "${view.Says}"`);
  await page.evaluate(axe.source);
  for (const { colorScheme, width } of looks) {
    const name = `${view.Name}-${colorScheme}-${width}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    if (errand.Screenshots) await page.screenshot({ path: path.join(errand.Screenshots, `${name}.png`), fullPage: true, caret: "initial" });
    const found = await page.evaluate(async () => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
      const found = violations.map(({ id, nodes }) => `${id} at ${nodes[0].html}`);
      return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
    });
    faults.push(...found.map((fault) => `${name}: ${fault}`));
  }
}

await withChromium(async (open) => {
  const page = await open();
  // A live page must hold still while axe reads it.
  await page.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  await inspect(page, { Name: "unpaired", URL: errand.Views[0].URL, Says: "gate open" });
  await page.goto(errand.PairingLink);
  for (const view of errand.Views) await inspect(page, view);
});
assert.deepEqual(faults, []);
