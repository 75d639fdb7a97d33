import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { diffLines } from "../../../main/resources/web/console/schemas/diff.js";
import { launchBrowser } from "../support/browser.js";
import { becomes, cells, fieldOf, openConsole, press, sees, stat } from "../support/console.js";
import { avroRecord, register } from "../support/schemas.js";
import { screenshot, screenshots } from "../support/screenshot.js";
import { SecuredBroker, tokenOf } from "../support/secured.js";
import { seededRandom } from "../support/views.js";

const broker = new SecuredBroker();
let browser;
before(async () => ([browser] = await Promise.all([launchBrowser(), broker.start()])));
after(() => Promise.all([browser?.close(), broker.remove()]));

function openAs(t, user, link, refusals) {
  const cookie = { name: "millrace_token", value: tokenOf(user), domain: "127.0.0.1", path: "/" };
  const context = { storageState: { cookies: [cookie] } };
  return openConsole(t, browser, `${broker.url}/`, link, { refusals, context });
}

const texts = (page, selector) => page.locator(`${selector} >> visible=true`).allTextContents();
const ITEM = ["item", "string"];

async function confirm(page, command, kind, name) {
  await press(page, command);
  await fieldOf(page, `Type the ${kind}'s name to confirm`).fill(name);
  await screenshot(page, `schema-${command.toLowerCase().replaceAll(" ", "-")}`);
  await press(page, `${command.endsWith("permanently") ? "Permanently delete" : "Delete"} ${kind}`);
  await page.locator("dialog").waitFor({ state: "detached" });
}

test("a schema is registered, checked, evolved, compared and deleted", async (t) => {
  const page = await openAs(t, "admin", "#/schemas", /40[49]|422/);
  await sees(page, "No schemas yet");
  await press(page, "Register schema");
  await fieldOf(page, "Subject").fill("orders-value");
  await fieldOf(page, "Schema").fill("{");
  await press(page, "Check compatibility");
  await page.locator(".verdict .problem").waitFor();
  await fieldOf(page, "Schema").fill(avroRecord("Order", ITEM, ["count", "int"]));
  await press(page, "Register");
  await becomes(() => stat(page, "Compatibility"), "BACKWARD");

  await press(page, "New version");
  await fieldOf(page, "Schema").fill(avroRecord("Order", ["item", "int"], ["note", "string"]));
  await press(page, "Check compatibility");
  await sees(page, "Not compatible");
  assert.match((await texts(page, ".verdict li")).join("\n"), /item.*\n.*note/);
  await screenshots(page, "schema-incompatible");
  await press(page, "Register");
  await sees(page, "is incompatible with subject");
  await fieldOf(page, "Schema").fill(avroRecord("Order", ITEM, ["count", "long"], ["note", ["null", "string"], null]));
  await press(page, "Check compatibility");
  await becomes(() => texts(page, ".verdict"), ["Compatible"]);
  await press(page, "Register");
  await becomes(() => texts(page, ".versions a"), ["Version 2latest", "Version 1"]);
  await screenshots(page, "schema-version");

  await fieldOf(page, "Compare").selectOption("1");
  await becomes(() => texts(page, ".diff del"), ['    {"name": "count", "type": "int"}\n']);
  assert.match((await texts(page, ".diff ins")).join(""), /"long".*"note"/s);
  await screenshots(page, "schema-diff");

  await press(page, "Set compatibility");
  await fieldOf(page, "Level").selectOption("BACKWARD_TRANSITIVE");
  await screenshot(page, "schema-level");
  await press(page, "Save");
  await becomes(() => stat(page, "Compatibility"), "BACKWARD_TRANSITIVE");
  assert.equal((await broker.http("GET", "/config")).compatibilityLevel, "BACKWARD");

  await confirm(page, "Delete version", "version", "orders-value v2");
  await becomes(() => texts(page, ".versions a"), ["Version 2deleted", "Version 1latest"]);
  await confirm(page, "Delete version permanently", "version", "orders-value v2");
  await becomes(() => texts(page, ".versions a"), ["Version 1latest"]);
  await confirm(page, "Delete", "subject", "orders-value");
  await confirm(page, "Delete permanently", "subject", "orders-value");
  await sees(page, "No schemas yet");
  await page.goto(`${broker.url}/#/schemas/orders-value`);
  await sees(page, "There is no such subject");
});

test("the pages offer only what the user may do with a subject's topic", async (t) => {
  await register(broker, "sales-value", avroRecord("Sale", ITEM));
  await register(broker, "secrets-value", '"string"');
  await broker.allow("kim", "describe topic sales");
  const page = await openAs(t, "kim", "#/schemas");
  const commands = () => texts(page, "main button:not(th button)");
  await becomes(() => cells(page, "Subjects", 0, 1, 2), [["sales-value", "Avro", "1"]]);
  assert.deepEqual(await commands(), []);
  await page.getByRole("link", { name: "sales-value" }).click();
  await press(page, "Check a schema");
  await press(page, "Check compatibility");
  await sees(page, "Compatible");
  assert.deepEqual(await texts(page, "dialog form button"), ["Check compatibility"]);
  await screenshot(page, "schema-check-only");
  await page.keyboard.press("Escape");
  assert.deepEqual(await commands(), ["Check a schema"]);
  await broker.allow("kim", "write topic sales");
  await becomes(commands, ["New version"]);
  await broker.allow("kim", "delete topic sales", "alter-configs topic sales");
  await becomes(commands, ["Delete", "Set compatibility", "New version", "Delete version"]);
});

test("any name leads to its subject, and a reference to its version", async (t) => {
  const name = "shop/<b>money?.avsc #1 %";
  await register(broker, name, avroRecord("Money", ["cents", "long"]));
  const references = [{ name: "Money", subject: name, version: 1 }];
  await register(broker, "bills-value", avroRecord("Bill", ["total", "Money"]), { references });
  const page = await openAs(t, "admin", "#/schemas", /422/);
  await page.getByRole("link", { name: "bills-value" }).waitFor();
  await screenshots(page, "schema-subjects");
  await page.getByRole("link", { name: "bills-value" }).click();
  await press(page, "New version");
  await press(page, "Register");
  await sees(page, "Nothing changed: this is version 1");
  await page.getByRole("link", { name: `${name}, version 1` }).click();
  await sees(page, '"cents"');
  await press(page, "Delete version");
  await fieldOf(page, "Type the version's name to confirm").fill(`${name} v1`);
  await press(page, "Delete version");
  await page.getByRole("alert").getByText(/refer/).waitFor();
  await screenshot(page, "schema-referenced");
  await page.goto(`${broker.url}/#/schemas/bills-value?version=7`);
  await sees(page, "There is no such version");
});

test("a JSON Schema is laid out, with the reasons against a change", async (t) => {
  const schema = (type) => `{"type":"object","properties":{"id":{"type":"${type}","maximum":9007199254740993}}}`;
  await register(broker, "visits-value", schema("number"), { schemaType: "JSON" });
  const page = await openAs(t, "admin", "#/schemas/visits-value");
  await sees(page, '"id": {"type": "number", "maximum": 9007199254740993}');
  assert.equal(await stat(page, "Format"), "JSON Schema");
  await press(page, "New version");
  await fieldOf(page, "Schema").fill(schema("integer"));
  await press(page, "Check compatibility");
  await page.locator(".verdict li", { hasText: "id" }).waitFor();
  await screenshot(page, "schema-json");
});

test("a diff has both texts, and keeps what they share", () => {
  const random = seededRandom(21);
  const lines = () => Array.from({ length: random(12) }, () => String(random(4)));
  const without = (diff, kind) => diff.filter((line) => line.kind !== kind).map((line) => line.text);
  for (let round = 0; round < 500; round++) {
    const [old, next] = [lines(), lines()];
    const diff = diffLines(old, next);
    assert.deepEqual([without(diff, "added"), without(diff, "removed")], [old, next]);
    assert.equal(diffLines(old, ["x", ...old, "y"]).length, old.length + 2);
  }
});
