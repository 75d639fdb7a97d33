import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const ROOT = fileURLToPath(new URL("../../../../", import.meta.url));

/** Rejects with what the command printed, if it fails. */
export async function run(cwd, command, ...words) {
  try {
    return (await promisify(execFile)(command, words, { cwd, timeout: 120_000 })).stdout;
  } catch (failure) {
    throw new Error(`${failure.message}\n${failure.stdout}`, { cause: failure });
  }
}

/** Packs the client, and installs it as the manual does in an empty project outside the checkout. Gives its folder. */
export async function projectWithPackage(t, ...morePackages) {
  const folder = mkdtempSync(join(tmpdir(), "millrace-npm-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await run(ROOT, "npm", "pack", "--pack-destination", folder);
  const manual = readFileSync(join(ROOT, "docs/browser-client.md"), "utf8");
  const [, shown] = /^npm (install [^#\n]*?) *(#.*)?$/m.exec(manual);
  await run(folder, "npm", ...shown.split(" "), ...morePackages, "--prefer-offline", "--no-audit", "--no-fund");
  return folder;
}
