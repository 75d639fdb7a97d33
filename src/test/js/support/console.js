import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { after, before } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { Broker } from "./broker.js";
import { launchBrowser } from "./browser.js";
import { until } from "./waiting.js";

/** A broker and a browser for the whole of the calling test file. */
export function useConsole() {
  const broker = new Broker();
  let browser;
  before(async () => ([browser] = await Promise.all([launchBrowser(), broker.start()])));
  after(() => Promise.all([browser?.close(), broker.remove()]));
  const open = (t, link, options) => openConsole(t, browser, options?.base ?? `${broker.url}/`, link, options);
  return { broker, open };
}

/**
 * The test fails if the page throws, logs anything, or asks for anything outside `base` and `alsoAt`. Chromium itself
 * logs each failed request, so a test that causes some says which with `refusals`.
 */
export async function openConsole(t, browser, base, link, { refusals, context, alsoAt = base } = {}) {
  const page = await browser.newPage({ timezoneId: "Asia/Tokyo", locale: "en-US", ...context });
  const faults = [];
  page.requests = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => refusals?.test(message.text()) || faults.push(message.text()));
  page.on("request", (asked) => page.requests.push(asked.url()));
  page.on("websocket", (socket) => page.requests.push(socket.url().replace("ws", "http")));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
    assert.deepEqual(page.requests.filter((url) => !url.startsWith(base) && !url.startsWith(alsoAt)), []);
  });
  await page.goto(base + link);
  return page;
}

/** Waits until `read` gives this, and else fails with the difference. */
export async function becomes(read, expected) {
  let last;
  await until("it is as expected", async () => isDeepStrictEqual((last = await read()), expected)).catch((error) => {
    assert.deepEqual(last, expected);
    throw error;
  });
}

/** The texts of a table's cells, or of those in the given columns. */
export async function cells(page, table, ...columns) {
  const read = (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent));
  const all = await page.locator(`table[aria-label="${table}"] tbody tr`).evaluateAll(read);
  return columns.length === 0 ? all : all.map((row) => columns.map((index) => row[index]));
}

export async function column(page, table, index) {
  return (await cells(page, table, index)).flat();
}

export function stat(page, label) {
  return page.locator(`.stats dt:text-is("${label}") + dd`).textContent();
}

export function press(page, name) {
  return page.getByRole("button", { name, exact: true }).last().click();
}

export function fieldOf(page, label) {
  return page.getByLabel(label, { exact: true }).last();
}

export function sees(page, text) {
  return page.getByText(text).locator("visible=true").first().waitFor();
}

/** Presses Tab until the control with this name has the focus. */
export async function tabTo(page, name) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if ((await focused(page)) === name) return;
  }
  assert.fail(`The keyboard does not reach ${name}`);
}

export function focused(page) {
  return page.locator(":root").evaluate(({ ownerDocument: { activeElement: element } }) =>
    (element.ariaLabel ?? element.labels?.[0]?.textContent ?? element.textContent).trim(),
  );
}

/** A reverse proxy that serves the broker under /tools/millrace/, and nothing else. Gives that address. */
export async function openPrefixProxy(t, broker) {
  const prefix = "/tools/millrace";
  const target = { host: "127.0.0.1", port: broker.port };
  const server = createServer((asked, response) => {
    if (!asked.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const options = { ...target, method: asked.method, path: asked.url.slice(prefix.length), headers: asked.headers };
    const onAnswer = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    asked.pipe(request(options, onAnswer).on("error", () => response.destroy()));
  });
  server.on("upgrade", (asked, client) => {
    const upstream = connect(target);
    const headers = Object.entries(asked.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${asked.url.slice(prefix.length)} HTTP/1.1\r\n${headers.join("")}\r\n`);
    for (const [from, to] of [[client, upstream], [upstream, client]]) from.on("error", () => to.destroy()).pipe(to);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}${prefix}/`;
}
