// @ts-check
// Looks at a view in light and dark, wide and narrow.
import assert from "node:assert/strict";
import path from "node:path";
import axe from "axe-core";
import { errand, visit } from "./chromium.js";

const looks = /** @type {const} */ ([
  { colorScheme: "light", width: 1280 },
  { colorScheme: "dark", width: 320 },
]);
const pictures = /** @type {const} */ (["light", "dark"]).flatMap((colorScheme) => [1280, 390].map((width) => ({ colorScheme, width })));

/** Returns its faults. @param {import("./chromium.js").Page} page @param {import("./chromium.js").View} view */
export async function inspect(page, view) {
  /** @type {string[]} */
  const faults = [];
  await visit(page, view.URL);
  const words = await page.locator("main").innerText();
  assert.ok(words.includes(view.Says), `${view.Name} does not say "${view.Says}":\n${words}`);
  for (const { colorScheme, width } of errand.Screenshots ? pictures : []) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.screenshot({ path: path.join(errand.Screenshots ?? "", `${view.Name}-${colorScheme}-${width}.png`), fullPage: true, caret: "initial" });
  }
  // A live page must hold still while axe reads it.
  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }) && null);
  await page.evaluate(axe.source);
  for (const { colorScheme, width } of looks) {
    const name = `${view.Name}-${colorScheme}-${width}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const found = await page.evaluate(async () => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
      const found = violations.map(({ id, nodes }) => `${id} at ${nodes[0].html}`);
      return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
    });
    faults.push(...found.map((fault) => `${name}: ${fault}`));
  }
  await page.setViewportSize({ width: 1280, height: 800 });
  const overlaps = await page.evaluate(() => {
    document.documentElement.style.fontSize = "200%";
    return [...document.querySelectorAll(".rows > li > .badge")].some(
      (badge) => badge.getBoundingClientRect().right > (badge.nextElementSibling?.getBoundingClientRect().left ?? Infinity),
    );
  });
  if (overlaps) faults.push(`${view.Name}: with large text a badge covers its row`);
  return faults;
}
