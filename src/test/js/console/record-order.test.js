import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/clients.js";
import { becomes, cells, column, fieldOf, press, sees, useConsole } from "../support/console.js";
import { openProxy } from "../support/proxy.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();
const numbers = async (page) => (await column(page, "Records", 4)).map(parseFloat);
const turn = (page, name) => page.getByRole("link", { name: `${name} page` }).click();
const down = (from, to) => range(from, to).reverse();
const padded = (number, length, more) => ({ text: `${number} ${"x".repeat(length)}`, ...more });

test("pages of records in turn on three partitions are one timeline, in both directions", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  const start = Date.now() - 60_000;
  for (const part of range(0, 10)) {
    const record = (value) => ({ value, partition: value % 3, timestamp: start + part });
    await broker.write(topic, range(part * 10_000, (part + 1) * 10_000).map(record));
  }
  const page = await open(t, `#/topics/${topic}/records?from=earliest`);
  const shows = (expected) => becomes(() => numbers(page), expected);
  await shows(range(0, 100));
  for (const [link, first] of [["Next", 100], ["Next", 200], ["Previous", 100]]) {
    await turn(page, link);
    await shows(range(first, first + 100));
  }
  await screenshot(page, "records-oldest");

  await page.goto(page.url().replace(/\?.*/, `?from=time&time=${start + 5}`));
  await shows(range(50_000, 50_100));
  await turn(page, "Previous");
  await shows(range(49_900, 50_000));
  await screenshot(page, "records-from-time");

  await fieldOf(page, "Read").selectOption("Newest");
  await shows(down(99_900, 100_000));
  await turn(page, "Next");
  await shows(down(99_800, 99_900));
  await turn(page, "Previous");
  await shows(down(99_900, 100_000));
  await fieldOf(page, "Filter (CEL)").fill("value % 700 == 0");
  await press(page, "Apply");
  await shows(down(43, 143).map((n) => n * 700));
  await turn(page, "Next");
  await shows(down(0, 43).map((n) => n * 700));
  await screenshot(page, "records-newest-filtered");
});

test("Live shows all of one busy partition among 24, and a record that comes with an old date on top", async (t) => {
  const topic = await broker.createTopic({ partitions: 24 });
  const write = (values) => broker.write(topic, values.map((value) => ({ value, partition: 7 })));
  await write(range(0, 50));
  const page = await open(t, `#/topics/${topic}`);
  await becomes(() => numbers(page), down(0, 50));
  await screenshot(page, "live-one-busy-partition");
  await press(page, "Pause");
  await write(range(50, 120));
  await press(page, "Resume");
  await becomes(() => numbers(page), down(20, 120));
  assert.equal(await page.getByText(/skipped/i).count(), 0);

  for (let round = 0; round < 2; round++) await page.waitForResponse(/from=latest/);
  await broker.write(topic, [{ value: -1, partition: 3, timestamp: Date.parse("2001-01-01") }]);
  await becomes(() => numbers(page), [-1, ...down(21, 120)]);
  await screenshot(page, "live-old-timestamp");
});

test("Live is in order on a slow link, where each partition comes by itself", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  const start = Date.now();
  const write = (values) =>
    broker.write(topic, values.map((n) => padded(n, 2000, { partition: n % 3, timestamp: start + n })));
  await write(range(0, 45));
  const proxy = await openProxy(t, broker);
  const page = await open(t, "", { base: `${proxy.url}/` });
  await sees(page, topic);
  proxy.slowTo(60_000);
  await page.goto(`${proxy.url}/#/topics/${topic}`);
  await becomes(() => numbers(page), down(0, 45));
  await write(range(45, 90));
  await becomes(() => numbers(page), down(0, 90));
  await screenshot(page, "live-slow-link");
});

test("Live reads on where large records cut a page short, and notes a jump at its place", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  const start = Date.now();
  const write = async (values) => {
    for (const n of values) await broker.write(topic, [padded(n, 900_000, { timestamp: start + n })]);
  };
  await write(range(0, 6));
  const page = await open(t, `#/topics/${topic}`);
  await becomes(() => numbers(page), down(0, 6));

  await press(page, "Pause");
  await write(range(6, 13));
  // Only the first page of the backlog is answered.
  let pages = 0;
  await page.route(/order=newest/, (route) => pages++ === 0 && route.continue());
  await press(page, "Resume");
  await becomes(async () => (await numbers(page))[0], 12);
  await press(page, "Pause");
  await press(page, "Resume");
  const starts = async () => (await cells(page, "Records")).map((row) => row.at(-1).replace(/ x+…/, ""));
  await becomes(starts, [...down(8, 13), "Skipped 2 records here to stay live.", ...down(0, 6)].map(String));
  await screenshot(page, "live-skipped");
});

test("a jump in one partition leaves the others' records in their places", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  const start = Date.now();
  const write = (values, partition) =>
    broker.write(topic, values.map((value) => ({ value, partition, timestamp: start + value })));
  await write([280, 290], 0);
  const page = await open(t, `#/topics/${topic}`);
  await becomes(() => numbers(page), [290, 280]);
  await press(page, "Pause");
  await write(range(0, 300).filter((n) => n !== 280 && n !== 290), 1);
  await press(page, "Resume");
  await becomes(() => numbers(page), down(200, 300));
  await screenshot(page, "live-jump-in-one-partition");
});

test("what retention took during a pause is noted at its place", async (t) => {
  const topic = await broker.createTopic();
  await broker.writeNumbers(topic, [0]);
  const page = await open(t, `#/topics/${topic}`);
  await becomes(() => numbers(page), [0]);
  await press(page, "Pause");
  await broker.writeNumbers(topic, [1, 2]);
  const retain = (ms) => broker.http("PATCH", `/v1/topics/${topic}`, { settings: { "retention.ms": ms } });
  await retain("1");
  await becomes(() => broker.readValues(topic), []);
  await retain(null);
  await broker.writeNumbers(topic, [3]);
  await press(page, "Resume");
  const lastCells = async () => (await cells(page, "Records")).map((row) => row.at(-1));
  await becomes(lastCells, ["3", "Partition 0 no longer has offsets 1 to 2.", "0"]);
  await screenshot(page, "live-gap");
});
