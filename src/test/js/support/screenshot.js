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
