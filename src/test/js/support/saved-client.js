import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Inside this package, whose `type` is `module` and which has `ws`. */
const FOLDER_PREFIX = fileURLToPath(new URL("../../../../target/saved-client-", import.meta.url));

/** Saves the client that the broker serves alone in a folder, until the test ends, and gives the file's path. */
export async function saveClient(t, broker) {
  const folder = mkdtempSync(FOLDER_PREFIX);
  t.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "millrace.js");
  writeFileSync(file, await broker.clientText());
  return file;
}
