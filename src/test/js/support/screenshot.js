import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

const FOLDER = new URL("../../../../target/screenshots/", import.meta.url);

/**
 * Saves what a page or a locator shows as target/screenshots/NAME.png, for a person to look at. Nothing compares it.
 * The options are Playwright's, such as `fullPage`.
 */
export async function screenshot(subject, name, options) {
  const path = fileURLToPath(new URL(`${name}.png`, FOLDER));
  // Hiding the caret would need an inline style, which the console's content security policy refuses.
  await subject.screenshot({ path, animations: "disabled", caret: "initial", ...options });
}

/** The same in the light theme, in the dark one, and in a narrow window, which the page must fit. */
export async function screenshots(page, name) {
  const size = page.viewportSize();
  await screenshot(page, name);
  await page.emulateMedia({ colorScheme: "dark" });
  await screenshot(page, `${name}-dark`);
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 360, height: 740 });
  await screenshot(page, `${name}-narrow`);
  assert.equal(await page.locator(":root").evaluate((root) => root.scrollWidth), 360, `${name} is too wide`);
  await page.setViewportSize(size);
}
