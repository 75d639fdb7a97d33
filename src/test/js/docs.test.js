// Runs each JavaScript example of the README and the docs as it is written, but for the broker's address.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { Broker } from "./support/broker.js";
import { launchBrowser, openPage, openSite } from "./support/browser.js";
import { projectWithPackage, run } from "./support/npm-project.js";
import { avroRecord, register } from "./support/schemas.js";
import { until } from "./support/waiting.js";

const ROOT = new URL("../../../", import.meta.url);
const PAGES = readdirSync(new URL("docs", ROOT), { recursive: true }).filter((name) => name.endsWith(".md"));
/** Each example with its name: the heading above it, or the README's own name, as its headings come and go. */
const FOUND = ["README.md", ...PAGES.map((name) => `docs/${name}`)].flatMap((file) =>
  readFileSync(new URL(file, ROOT), "utf8")
    .split(/^#+ /m)
    .flatMap((section) =>
      [...section.matchAll(/^```(?:js|javascript)\n(.*?)^```/gms)].map(([, code]) => [
        file === "README.md" ? file : section.split("\n")[0],
        code,
      ]),
    ),
);
const EXAMPLES = new Map(FOUND);

const broker = new Broker();
let site, browser;

before(async () => {
  await broker.start();
  await broker.createTopic({ name: "quakes" });
  await broker.write("quakes", [
    { key: "us", value: { mag: 5.1, place: "Tonga" } },
    { key: "ak", value: { mag: 1.2, place: "Alaska" } },
    { key: "us", value: { mag: 4.7, place: "Chile" } },
  ]);
  [site, browser] = [await openSite(), await launchBrowser()];
});

after(async () => {
  await browser?.close();
  await broker.remove();
  site?.close();
});

const tested = [];

function example(heading, check) {
  tested.push(heading);
  test(heading, (t) => check(t, EXAMPLES.get(heading).replaceAll("http://localhost:8080", broker.url)));
}

/** Later examples take the first one's client for granted. */
function inPage(t, code) {
  const opening = `import { connect } from "${broker.url}/millrace.js"; const client = connect();`;
  return openPage(t, browser, site.origin(), code.includes("import ") ? code : opening + code);
}

/** As if typed into the developer tools on the broker's own page, which takes no script tag. */
async function onBrokersPage(t, code) {
  const page = await browser.newPage();
  t.after(() => page.close());
  const lines = [];
  page.on("console", (message) => lines.push(message.text()));
  await page.goto(broker.url);
  await page.evaluate(code);
  return { logged: () => lines };
}

async function assertLogs(page, lines) {
  await until(`it logs ${lines}`, () => page.logged().length >= lines.length);
  assert.deepEqual(page.logged(), lines);
}

example("Browser client", async (t, code) => assertLogs(await inPage(t, code), ["Tonga", "Chile"]));

example("README.md", async (t, code) => assertLogs(await inPage(t, code), ["Tonga", "Chile"]));

example("Server-sent events", async (t, code) => {
  const script = `const show = (record) => console.log(record.value.place); ${code}`;
  await assertLogs(await onBrokersPage(t, script), ["Tonga", "Alaska", "Chile"]);
});

example("Connect: PostgreSQL's changes in a browser", async (t, code) => {
  await broker.write("shop.public.orders", [{ key: "1", value: { op: "c", after: "rye" } }, { key: "1" }]);
  const page = await onBrokersPage(t, code.replace("127.0.0.1:8080", `127.0.0.1:${broker.port}`));
  await assertLogs(page, ["1 c rye", "1 undefined undefined"]);
});

example("Views", async (t, code) => assertLogs(await inPage(t, code), ["1 Chile", "us"]));

example("Looking up a key", async (t, code) => assertLogs(await inPage(t, code), ["Alaska"]));

example("A dashboard", async (t, code) => {
  const topic = await broker.createTopic();
  const held = [{ text: "" }, { text: "not JSON" }, { base64: "/w==" }, { value: null }, { value: 0 }];
  await broker.write(topic, held.map((payload, at) => ({ key: `k${at}`, ...payload })));
  await broker.write(topic, ["/w==", "/g==", "/Q=="].map((keyBase64) => ({ keyBase64, value: 1 })));
  const script = code.replace("quakes", topic).replace(/}\n$/, "if (record.key === 'end') onCaughtUp(); }");
  const page = await inPage(t, script);
  await assertLogs(page, ["8 networks"]);
  await broker.write(topic, [{ keyBase64: "/Q==" }, { key: "k0" }, { key: "end", text: "x" }]);
  await assertLogs(page, ["8 networks", "7 networks"]);
  const keySchema = { id: await register(broker, `${topic}-key`, avroRecord("Key", ["id", "int"])) };
  const decoded = [1, 1, 2, 3].map((id) => ({ key: { id }, keySchema, value: id }));
  await broker.write(topic, [...decoded, { key: { id: 2 }, keySchema }, { key: "end", text: "x" }]);
  await assertLogs(page, ["8 networks", "7 networks", "9 networks"]);
});

example("Groups", async (t, code) => assertLogs(await inPage(t, code), ["active 0", "Tonga", "Alaska", "Chile"]));

example("Committing by hand", async (t, code) => {
  const page = await inPage(t, code);
  await assertLogs(page, ["saved Tonga, Alaska", "committed"]);
});

example("The npm package", async (t, code) => {
  const stdout = await run(await projectWithPackage(t), process.execPath, "--input-type=module", "-e", code);
  assert.equal(stdout, "Tonga\nAlaska\nChile\n");
});

example("Across page loads", async (t, code) => {
  const page = await inPage(t, code);
  await assertLogs(page, ["Tonga", "Alaska", "Chile"]);
  await page.reload();
  await broker.write("quakes", [{ value: { place: "Crete" } }]);
  await assertLogs(page, ["Tonga", "Alaska", "Chile", "Crete"]);
});

example("Producing", async (t, code) => assertLogs(await inPage(t, code), ["stored at 0 4"]));

test("every example is run", () => {
  assert.deepEqual(FOUND.map(([name]) => name).sort(), [...tested].sort());
});
