import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { range } from "../support/clients.js";
import { becomes, cells, column, fieldOf, focused, press, sees, tabTo, useConsole } from "../support/console.js";
import { openProxy } from "../support/proxy.js";

const { broker, open } = useConsole();
const values = (page) => column(page, "Records", 4);
const texts = (numbers) => numbers.map(String);
const part = (page, name) => page.getByRole("dialog").getByRole("region", { name });

test("the tail shows the newest first, holds still while paused, and goes on after a lost link", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  const proxy = await openProxy(t, broker);
  const page = await open(t, `#/topics/${topic}`, { base: `${proxy.url}/`, refusals: /net::ERR|WebSocket/ });
  await sees(page, "No records yet");
  await broker.writeNumbers(topic, [1, 2]);
  await becomes(() => values(page), ["2", "1"]);

  await press(page, "Pause");
  await broker.writeNumbers(topic, [3]);
  await page.locator(".stats dd", { hasText: /^3$/ }).waitFor();
  assert.deepEqual(await values(page), ["2", "1"]);
  await press(page, "Resume");
  await becomes(() => values(page), ["3", "2", "1"]);

  proxy.goDown();
  await Promise.all([sees(page, "Reconnecting…"), sees(page, /cannot be reached. These figures are from/)]);
  await broker.writeNumbers(topic, [4]);
  proxy.restore();
  await becomes(() => values(page), ["4", "3", "2", "1"]);
  await becomes(() => page.locator("#trouble").textContent(), "");
});

test("a tail that is outrun jumps to the end, and says how far", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}`);
  await sees(page, "No records yet");
  await press(page, "Pause");
  await broker.writeNumbers(topic, range(0, 5000));
  await press(page, "Resume");
  await becomes(() => values(page), texts(range(4900, 5000).reverse()));
  await sees(page, /^4,900 skipped$/);

  await broker.writeNumbers(topic, range(5000, 95_000));
  await becomes(() => values(page), texts(range(94_900, 95_000).reverse()));
  const skipped = Number((await page.getByText(/ skipped$/).textContent()).replace(/\D/g, ""));
  assert.ok(skipped > 80_000 && skipped < 95_000, `${skipped}`);
});

test("what a filter matched during a pause is found, however much else was written", async (t) => {
  const topic = await broker.createTopic();
  const page = await open(t, `#/topics/${topic}/records?filter=value < 0`);
  await sees(page, "No record matches");
  const expected = [];
  for (const match of [-1, -2]) {
    await press(page, "Pause");
    await broker.write(topic, [match, ...range(1, 1200)].map((value) => ({ value })));
    await press(page, "Resume");
    expected.unshift(String(match));
    await becomes(async () => (await cells(page, "Records")).map((row) => row.at(-1)), expected);
  }
});

test("a filter and a partition narrow the tail, and a wrong filter is explained in place", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  await broker.writeNumbers(topic, range(0, 8), 2);
  const page = await open(t, `#/topics/${topic}`, { refusals: /status of 400/ });
  const filter = fieldOf(page, "Filter (CEL)");
  await filter.fill("value >");
  await filter.press("Enter");
  await page.getByRole("search").getByText("The filter is wrong at column 8").waitFor();
  assert.equal(await filter.getAttribute("aria-invalid"), "true");
  assert.equal(await focused(page), "Filter (CEL)");

  await filter.fill("value == 1 || value > 3");
  await fieldOf(page, "Partition").fill("1");
  await press(page, "Apply");
  await becomes(() => values(page), ["7", "5", "1"]);
  await broker.writeNumbers(topic, [8, 9], 2);
  await becomes(() => values(page), ["9", "7", "5", "1"]);
});

test("seeks by local time and by offset, and pages on, each with a link of its own", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  const noonInTokyo = Date.parse("2020-01-01T03:00:00Z");
  const at = (value) => ({ value, partition: value % 2, timestamp: noonInTokyo + value * 60_000 });
  await broker.write(topic, range(0, 130).map(at));
  const page = await open(t, `#/topics/${topic}/records?from=earliest`);
  await sees(page, "100 records, with 30 offsets to go");
  const first = await values(page);
  await page.getByRole("link", { name: "Next page" }).click();
  await page.reload();
  await sees(page, "30 records, to the end");
  assert.deepEqual([...first, ...(await values(page))], texts(range(0, 130)));

  await fieldOf(page, "Read").selectOption("From a time");
  await fieldOf(page, "Time").fill("2020-01-01T14:07");
  await press(page, "Apply");
  await becomes(() => values(page), ["127", "128", "129"]);
  assert.equal((await column(page, "Records", 2))[0], "2020-01-01 14:07:00.000");

  await fieldOf(page, "Read").selectOption("From an offset");
  await fieldOf(page, "Partition").fill("1");
  await fieldOf(page, "Offset").fill("63");
  await press(page, "Apply");
  await becomes(() => cells(page, "Records", 0, 1, 4), [["63", "1", "127"], ["64", "1", "129"]]);
});

test("whatever a record holds is shown as text, with every digit and every byte", async (t) => {
  const topic = await broker.createTopic();
  const markup = '<img src="/hit" onerror="console.log(1)"><script>console.log(2)</script>';
  const headers = [{ name: markup, text: markup }, { name: "b", base64: "/wA=" }, { name: "n" }];
  const large = `${"x".repeat(300_000)}end`;
  await broker.write(topic, [
    { key: markup, text: markup, headers },
    { text: '{"id":12345678901234567890123,"n":[1.10,1e400,{ }],"s":"a\\"<b>, :"}' },
    { keyBase64: "/w==", base64: "AP9oaQ==" },
    { key: "gone" },
    { text: "a\u202eb\u0000c" },
    { text: large },
  ]);
  const page = await open(t, `#/topics/${topic}/records?from=earliest`);
  await becomes(() => cells(page, "Records", 3, 4), [
    [markup, `3 headers${markup}`],
    ["none", '{"id":12345678901234567890123,"n":[1.10,1e400,{ }],"s":"a\\"<b>, :"}'],
    ["binaryff", "binary00 ff 68 69"],
    ["gone", "tombstone"],
    ["none", "a‹U+202E›b‹U+0000›c"],
    ["none", `${"x".repeat(200)}…`],
  ]);
  const valueAt = async (offset) => {
    await page.keyboard.press("Escape");
    await page.locator(`[data-record="0-${offset}"] td`).last().click();
    await part(page, "Value").waitFor();
    return (await part(page, "Value").locator("pre").allTextContents())[0];
  };

  assert.equal(await valueAt(0), markup);
  const shown = await part(page, "Headers").locator("th, td").allTextContents();
  assert.deepEqual(shown, [markup, markup, "b", "binary ff 00", "n", "null"]);
  assert.equal(await page.locator("main img, dialog img, body script").count(), 0);
  assert.equal(
    await valueAt(1),
    '{\n  "id": 12345678901234567890123,\n  "n": [\n    1.10,\n    1e400,\n    { }\n  ],\n  "s": "a\\"<b>, :"\n}',
  );
  assert.match(await valueAt(2), /^0000 {2}00 ff 68 69 +\.\.hi$/);
  assert.equal(await valueAt(3), undefined);
  assert.equal((await valueAt(5)).length, 100_000);

  await page.reload();
  await sees(page, "This is only its start");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save value")]);
  assert.equal(readFileSync(await download.path(), "utf8"), large);
});

test("the form produces exactly what was typed, and keeps it when it is refused", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  const page = await open(t, `#/topics/${topic}`);
  await press(page, "Produce");
  await fieldOf(page, "Key").fill("k");
  await fieldOf(page, "Partition").fill("1");
  await fieldOf(page, "Headers").fill("url: http://a");
  await fieldOf(page, "Value").fill('{"n": 9007199254740993');
  await press(page, "Produce");
  await sees(page, "The value is not JSON");
  await fieldOf(page, "Value").press("}");
  await press(page, "Produce");
  await sees(page, "Stored in partition 1 at offset 0");

  await press(page, "Produce");
  await fieldOf(page, "Partition").fill("1");
  await fieldOf(page, "Format").selectOption("Tombstone");
  await press(page, "Produce");
  await sees(page, "Stored in partition 1 at offset 1");
  const { records } = await broker.http("GET", `/v1/topics/${topic}/records?raw=true`);
  assert.deepEqual(records.map(({ key, text, headers }) => [key, text, headers]), [
    ["k", '{"n": 9007199254740993}', [{ name: "url", text: "http://a" }]],
    [undefined, undefined, undefined],
  ]);
});

test("the keyboard alone creates a topic, writes to it and reads a record", async (t) => {
  const page = await open(t, "");
  const { keyboard } = page;
  const choose = async (name) => {
    await page.getByText(name, { exact: true }).first().waitFor();
    await tabTo(page, name);
    await keyboard.press("Enter");
  };
  await choose("Skip to the page");
  await choose("Create topic");
  await keyboard.type("by-keys\n");
  await sees(page, "No records yet");
  await broker.writeNumbers("by-keys", [1]);
  await choose("Produce");
  await tabTo(page, "Value");
  await keyboard.type("2");
  await choose("Produce");
  await becomes(() => values(page), ["2", "1"]);
  assert.equal(await focused(page), "Produce");

  await keyboard.press("/");
  assert.equal(await focused(page), "Filter (CEL)");
  await tabTo(page, "Partition 0, offset 1");
  await sees(page, "Paused");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  assert.equal(await part(page, "Value").locator("pre").textContent(), "1");
  await keyboard.press("Escape");
  await becomes(() => focused(page), "Partition 0, offset 0");
  await becomes(() => new URL(page.url()).hash, "#/topics/by-keys");
});
