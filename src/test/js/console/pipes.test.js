import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, cells, fieldOf, press, sees, stat, useConsole } from "../support/console.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();

test("a pipe is created, paused, resumed and deleted", async (t) => {
  await broker.writeNumbers("numbers", [1, 2, 3]);
  const page = await open(t, "#/pipes", { refusals: /status of 40[04]/ });
  await sees(page, "No pipes yet");
  await press(page, "Create pipe");
  await fieldOf(page, "Name").fill("large");
  await fieldOf(page, "From topic").fill("numbers");
  await fieldOf(page, "To topic").fill("large-numbers");
  await fieldOf(page, "Filter (CEL)").fill("value >");
  await press(page, "Create");
  await page.getByRole("dialog").getByRole("alert").getByText("filter").waitFor();
  await fieldOf(page, "Filter (CEL)").fill("value > 1");
  await fieldOf(page, "Map key (CEL)").fill('"n" + string(value)');
  assert.equal(await page.getByRole("dialog").locator("[role=alert]").textContent(), "");
  await screenshot(page, "pipe-create");
  await press(page, "Create");
  await becomes(() => Promise.all(["Delivered", "Filtered out"].map((label) => stat(page, label))), ["2", "1"]);
  assert.deepEqual((await cells(page, "Definition")).sort(), [
    ["filter", "value > 1"],
    ["from.topic", "numbers"],
    ["map-key", '"n" + string(value)'],
    ["to.topic", "large-numbers"],
  ]);
  const { records } = await broker.http("GET", "/v1/topics/large-numbers/records");
  assert.deepEqual(records.map((record) => record.key).sort(), ["n2", "n3"]);

  await press(page, "Pause large");
  await page.getByRole("navigation").getByRole("link", { name: "Pipes" }).click();
  await becomes(() => cells(page, "Pipes", 1), [["paused"]]);
  await broker.writeNumbers("numbers", [4, 5]);
  await becomes(() => cells(page, "Pipes", 1, 3), [["paused", "2"]]);
  await press(page, "Resume large");
  await becomes(() => broker.readValues("large-numbers"), [2, 3, 4, 5]);

  await page.getByRole("link", { name: "large", exact: true }).click();
  await press(page, "Delete");
  await page.keyboard.type("large\n");
  await sees(page, "No pipes yet");
});

test("dead letters are counted, and sent again", async (t) => {
  await broker.write("mixed", [{ value: { n: 1 } }, { value: {} }]);
  const ends = { from: { topic: "mixed" }, to: { topic: "picked" }, "dead-letters": "refused" };
  await broker.http("POST", "/v1/pipes", { name: "picky", map: "value.n", ...ends });
  const page = await open(t, "#/pipes/picky");
  await becomes(() => stat(page, "Dead letters"), ["1", "1 waiting"].join(""));
  await broker.http("PUT", "/v1/pipes/picky", { map: "has(value.n) ? value.n : 0", ...ends });
  await press(page, "Resend");
  await press(page, "Resend");
  await becomes(() => broker.readValues("picked"), [1, 0]);
  await becomes(() => stat(page, "Dead letters"), "1");
});

test("a pipe is edited, after its filter and map are tried on recent records", async (t) => {
  const texts = ['{"n":1}', '{"n":2}', '{"n":3,"id":12345678901234567890}', '{"n":4,"id":"<img src=hit>"}'];
  await broker.write("orders", texts.map((text, index) => ({ key: `k${index}`, text })));
  const definition = { from: { topic: "orders" }, filter: "value.n > 3 &&\n  true", to: { topic: "big" } };
  await broker.http("POST", "/v1/pipes", { name: "edited", ...definition });
  const page = await open(t, "#/pipes/edited", { refusals: /status of 400/ });
  await becomes(() => stat(page, "Delivered"), "1");
  await press(page, "Edit");
  await press(page, "Save");
  await sees(page, "Changed edited");
  assert.deepEqual((await broker.http("GET", "/v1/pipes/edited")).definition, definition);

  await press(page, "Edit");
  await fieldOf(page, "filter").fill("value.n >");
  await press(page, "Try on recent records");
  await page.locator(".tried").getByText("filter").waitFor();
  await fieldOf(page, "filter").fill("value.n > 1");
  await fieldOf(page, "Another field's name").fill("map.id");
  await page.keyboard.press("Enter");
  await page.keyboard.type("value.id");
  await press(page, "Try on recent records");
  await becomes(
    () => cells(page, "Recent records", 0, 2, 3),
    [
      ["0:3", "passed", 'k3{"id":"<img src=hit>"}'],
      ["0:2", "passed", 'k2{"id":12345678901234567890}'],
      ["0:1", "failed", "The map fails: there is no field 'id'"],
      ["0:0", "filtered out", ""],
    ],
  );
  assert.equal(await page.locator("dialog img").count(), 0);
  assert.deepEqual((await broker.http("GET", "/v1/pipes/edited")).definition, definition);
  await press(page, "Save");
  await broker.write("orders", [{ value: { n: 2, id: 7 } }]);
  await becomes(async () => (await broker.readValues("big")).slice(1), [{ id: 7 }]);

  await becomes(async () => (await cells(page, "Definition", 0)).flat().includes("map.id"), true);
  await press(page, "Edit");
  await fieldOf(page, "filter").fill("");
  await fieldOf(page, "Another field's name").fill("to.roll-ms");
  await page.keyboard.press("Enter");
  await page.keyboard.type("7");
  await press(page, "Save");
  await sees(page, "to.roll-ms needs a unit");
  await fieldOf(page, "to.roll-ms").fill("");
  await press(page, "Save");
  await becomes(async () => (await cells(page, "Definition", 0)).flat().sort(), ["from.topic", "map.id", "to.topic"]);
});

test("a pipe that has failed shows its error as text, also on a narrow screen", async (t) => {
  await broker.write("broken", [{ value: {} }]);
  const page = await open(t, "#/pipes", { context: { viewport: { width: 360, height: 700 } } });
  await press(page, "Create pipe");
  await fieldOf(page, "Name").fill("failing");
  await fieldOf(page, "Kind").selectOption("Any, as JSON");
  const definition = { from: { topic: "broken" }, map: "value['<img src=hit>']", to: { topic: "mended" } };
  await fieldOf(page, "Definition").fill(JSON.stringify(definition));
  await press(page, "Create");
  await sees(page, /^Last error, at .* on node 1$/);
  const { lastError } = await broker.http("GET", "/v1/pipes/failing");
  assert.match(lastError.message, /<img src=hit>/);
  await sees(page, lastError.message);
  await page.getByRole("navigation").getByRole("link", { name: "Pipes" }).click();
  await page.getByRole("row").filter({ hasText: "failed" }).getByText(lastError.message).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  assert.equal(await page.locator(":root").evaluate((root) => root.scrollWidth), 360);
});
