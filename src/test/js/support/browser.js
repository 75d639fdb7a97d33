import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Headless Chromium, for which localhost and every name under .test are loopback, and no other name exists. */
export function launchBrowser(...flags) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert.ok(executablePath, "These tests need chromium on the PATH, or its path in CHROMIUM");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--no-proxy-server",
      "--host-resolver-rules=MAP *.test 127.0.0.1, MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ...flags,
    ],
  });
}

/** Another site, which serves an empty page, and after `copyClient` its own copy of a broker's client. */
export async function openSite() {
  let client;
  const server = createServer((request, response) => {
    const isClient = request.url === "/millrace.js";
    response.setHeader("Content-Type", isClient ? "text/javascript" : "text/html");
    response.end(isClient ? client : "<!doctype html><title>Test</title>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: (host = "127.0.0.1") => `http://${host}:${server.address().port}`,
    copyClient: async (broker) => (client = await broker.clientText()),
    close: () => server.close().closeAllConnections(),
  };
}

/** Opens a page that runs this module. `logged()` gives what it has logged, and throws what it has thrown. */
export async function openPage(t, browser, origin, script) {
  const page = await browser.newPage();
  t.after(() => page.close());
  const [lines, errors] = [[], []];
  page.on("console", (message) => message.type() === "log" && lines.push(message.text()));
  page.on("pageerror", (error) => errors.push(error));
  const run = async () => {
    await page.goto(origin);
    await page.addScriptTag({ type: "module", content: script });
  };
  await run();
  const logged = () => {
    assert.deepEqual(errors, []);
    return lines;
  };
  return { page, logged, reload: run };
}
