// The npm package, as a user's project sees it. docs.test.js runs its example.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { projectWithPackage, run } from "./support/npm-project.js";

const TSC = createRequire(import.meta.url).resolve("typescript/bin/tsc");

function read(path) {
  return readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
}

test("the npm package", async (t) => {
  const project = await projectWithPackage(t, "@types/ws@8", "@types/node@20");
  const installed = join(project, "node_modules/@millrace/client");
  const typeCheck = (file, code, ...flags) => {
    writeFileSync(join(project, file), code);
    return run(project, process.execPath, TSC, "--strict", "--noEmit", "--target", "es2022", ...flags, file);
  };

  await t.test("holds the client alone, needs nothing, and has the broker's version", () => {
    const manifest = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));

    assert.deepEqual(readdirSync(installed).sort(), ["LICENSE", "README.md", "package.json", "src"]);
    assert.deepEqual(readdirSync(join(installed, "src/main/resources/web")).sort(), [
      "client",
      "millrace.d.ts",
      "millrace.js",
    ]);
    assert.equal(manifest.dependencies, undefined);
    assert.equal(manifest.version, /<version>(.*?)</.exec(read("pom.xml"))[1]);
  });

  await t.test("has types that accept the manual's example", async () => {
    const [, example] = /^## The npm package$.*?^```js\n(.*?)^```/ms.exec(read("docs/browser-client.md"));

    await typeCheck("example.ts", example, "--module", "nodenext", "--lib", "es2022");
  });

  await t.test("has types that refuse a wrong option, in a bundler's project too", async () => {
    const code = `import { connect } from "@millrace/client"; connect("db:8080").subscribe("t", { filter: 5 });`;
    const flags = ["--module", "preserve", "--types", "ws", "--skipLibCheck"];

    await assert.rejects(typeCheck("wrong.ts", code, ...flags), /'number' is not assignable to type 'string/);
  });

  await t.test("asks for the broker's address, since it did not come from one", async () => {
    const code = `import { connect } from "@millrace/client"; connect();`;

    await assert.rejects(run(project, process.execPath, "--input-type=module", "-e", code), /Give connect a node's/);
  });
});
