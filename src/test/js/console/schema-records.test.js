import assert from "node:assert/strict";
import { test } from "node:test";
import { Broker } from "../support/broker.js";
import { becomes, cells, fieldOf, press, sees, useConsole } from "../support/console.js";
import { avroRecord, register } from "../support/schemas.js";
import { screenshot, screenshots } from "../support/screenshot.js";

const { broker, open } = useConsole();
const part = (page, name) => page.getByRole("dialog").getByRole("region", { name });
const BIG = "9007199254740993";
const PRICE = { type: "bytes", logicalType: "decimal", precision: 30, scale: 2 };

async function orders(name) {
  const topic = await broker.createTopic({ name });
  const keyId = await register(broker, `${topic}-key`, avroRecord("Key", ["id", "long"]));
  const id = await register(broker, `${topic}-value`, avroRecord("Order", ["value", "string"], ["price", PRICE]));
  const order = (key, value) => ({ key: { id: key }, keySchema: { id: keyId }, value, schema: value && { id } });
  return { topic, id, order };
}

test("records are shown decoded with every digit, and one that does not decode with the reason", async (t) => {
  const { topic, id, order } = await orders("orders");
  await broker.write(topic, [
    order(BIG, { value: '"key":},', price: "12345678901234567890.10" }),
    { keyBase64: "AAAAA+cB", base64: "AAAAA+cCYQ==" },
  ]);
  const decoded = [`{"id":${BIG}}`, `Avro #${id}{"value":"\\"key\\":},","price":12345678901234567890.10}`];
  const bytes = ["not decoded00 00 00 03 e7 01", "not decoded00 00 00 03 e7 02 61"];
  const page = await open(t, `#/topics/${topic}/records`);
  await becomes(() => cells(page, "Records", 3, 4), [bytes, decoded]);
  await broker.write(topic, [order("9007199254740992", { value: "rye", price: 1.5 })]);
  const fresh = ['{"id":9007199254740992}', `Avro #${id}{"value":"rye","price":1.50}`];
  await becomes(() => cells(page, "Records", 3, 4), [fresh, bytes, decoded]);
  await screenshots(page, "schema-records");

  await page.locator('[data-record="0-1"] a').click();
  assert.match(await part(page, "Value").textContent(), /Not decoded: .*999.*00 00 00 03 e7 02 61/);
  assert.match(await part(page, "Key").textContent(), /Not decoded: .*999/);
  await screenshot(page, "schema-record-error");

  await page.goto(`${broker.url}/#/topics/${topic}/keys`);
  await becomes(() => cells(page, "Latest by key", 0, 1), [fresh, decoded, bytes]);
  await screenshot(page, "schema-keys");
  await fieldOf(page, "Key").fill(`{"id": ${BIG}}`);
  await press(page, "Look up");
  assert.match(await part(page, "Value").locator("pre").textContent(), /"price": 12345678901234567890\.10\n/);
  assert.equal(await part(page, "Key").getByRole("link").textContent(), "orders-key, version 1");
  await screenshots(page, "schema-record");
  await page.getByRole("link", { name: "orders-value, version 1" }).click();
  await sees(page, `Avro, id ${id}`);
  assert.equal(await page.getByRole("dialog").count(), 0);
});

test("the form encodes by the topic's subjects, names what does not fit, and can do without", async (t) => {
  const { topic, id } = await orders("sales");
  await register(broker, "sales-eu-value", '"string"');
  const page = await open(t, `#/topics/${topic}/records`, { refusals: /400/ });
  await press(page, "Produce");
  const offered = () => fieldOf(page, "Value schema").locator("option").allTextContents();
  await becomes(offered, ["None: store it as it is typed", "sales-value, version 1 (Avro)"]);
  await fieldOf(page, "Key").fill(`{"id": ${BIG}}`);
  await fieldOf(page, "Value").fill('{"value": "rye", "price": 1.005}');
  await page.getByText("Show the schema").last().click();
  await screenshot(page, "schema-produce");
  await press(page, "Produce");
  await page.getByRole("alert").getByText(/price/).waitFor();
  await screenshot(page, "schema-produce-refused");
  await fieldOf(page, "Value").fill(`{"value": "rye", "price": ${BIG}.01}`);
  await press(page, "Produce");
  const encoded = [`{"id":${BIG}}`, `Avro #${id}{"value":"rye","price":${BIG}.01}`];
  await becomes(() => cells(page, "Records", 3, 4), [encoded]);

  await sees(page, "Stored in partition");
  await press(page, "Produce");
  await fieldOf(page, "Value schema").selectOption("");
  await fieldOf(page, "Value").fill(`[${BIG}]`);
  await press(page, "Produce");
  await becomes(() => cells(page, "Records", 3, 4), [["none", `[${BIG}]`], encoded]);
});

test("with another registry, the form can still encode, and the list of subjects says why it is empty", async (t) => {
  const id = await register(broker, "away-value", '"long"');
  const other = new Broker({ "schemas.url": broker.url });
  t.after(() => other.remove());
  await other.start();
  await other.createTopic({ name: "away" });
  const page = await open(t, "#/topics/away", { base: `${other.url}/`, refusals: /422/ });
  await press(page, "Produce");
  await fieldOf(page, "Value schema").selectOption("away-value");
  await fieldOf(page, "Value").fill(BIG);
  await press(page, "Produce");
  await page.getByText(`Avro #${id}`).click();
  assert.equal(await part(page, "Value").locator("pre").textContent(), BIG);
  await page.goto(`${other.url}/#/schemas`);
  await sees(page, "The schemas are in another registry");
  await screenshot(page, "schema-other-registry");
});
