import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/clients.js";
import { becomes, cells, column, fieldOf, press, sees, useConsole } from "../support/console.js";
import { openProxy } from "../support/proxy.js";

const { broker, open } = useConsole();
const rows = (page) => cells(page, "Latest by key", 0, 1);

test("the table follows each key's newest record, through a lost link and under a filter", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  const proxy = await openProxy(t, broker);
  const page = await open(t, `#/topics/${topic}`, { base: `${proxy.url}/`, refusals: /net::ERR|WebSocket/ });
  await page.getByRole("link", { name: "Latest by key" }).click();
  await sees(page, "No keys yet");
  await broker.write(topic, [{ key: "k10", value: 1 }, { key: "k9", value: 1 }, { key: "k9", value: 2 }, { value: 3 }]);
  await becomes(() => rows(page), [["k9", "2"], ["k10", "1"]]);

  proxy.goDown();
  await sees(page, "Reconnecting…");
  await broker.write(topic, [{ key: "k10" }, { key: "<b>k</b>", text: "<img src=x>" }]);
  proxy.restore();
  await becomes(() => rows(page), [["<b>k</b>", "<img src=x>"], ["k9", "2"]]);

  await fieldOf(page, "Filter (CEL)").fill("value > 1");
  await press(page, "Apply");
  await sees(page, "could not be evaluated on 1 record");
  await becomes(() => rows(page), [["k9", "2"]]);
  await page.getByRole("link", { name: "k9" }).click();
  await page.getByRole("dialog").getByRole("region", { name: "Value" }).getByText("2", { exact: true }).waitFor();
  await page.keyboard.press("Escape");
  await broker.write(topic, [{ key: "k9", value: 0 }]);
  await sees(page, "No key's newest record matches");

  await fieldOf(page, "Filter (CEL)").fill("value >");
  await press(page, "Apply");
  await page.locator("#filter[aria-invalid=true]").waitFor();
});

test("of too many keys it shows a sample, says so, and keeps that live", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, [{ keyBase64: "/wA=", value: 0 }, { key: 'a"\\\n', value: 0 }]);
  await broker.write(topic, range(0, 6000).map((value) => ({ key: `k${value}`, value })));
  const page = await open(t, `#/topics/${topic}/keys`);
  await sees(page, "More than 5,000 keys have a record, so this is only a sample");
  await sees(page, "50 of the keys");

  await broker.write(topic, [{ keyBase64: "/wA=", value: -1 }, { key: 'a"\\\n', value: -2 }, { key: "k0" }]);
  const changed = async () => (await column(page, "Latest by key", 1)).filter((value) => value <= 0).sort();
  await becomes(changed, ["-1", "-2"]);

  await fieldOf(page, "Filter (CEL)").fill("value >= 5900");
  await press(page, "Apply");
  await Promise.all([sees(page, "100 keys"), sees(page, "1–50 of 100")]);
  assert.equal(await page.locator(".notice").count(), 0);
});

test("a lookup opens the key's record, stays in the link, and says when there is none", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, [{ key: "../a&b=<i>", text: "old" }, { key: "../a&b=<i>", text: "new" }]);
  const page = await open(t, `#/topics/${topic}/keys`, { refusals: /404/ });
  await fieldOf(page, "Key").fill("../a&b=<i>");
  await press(page, "Look up");
  await sees(page, "Partition 0, offset 1");
  await page.reload();
  await page.getByRole("dialog", { name: "Key ../a&b=<i>" }).getByText("new").waitFor();

  await page.keyboard.press("Escape");
  await page.locator("#key").fill("other");
  await press(page, "Look up");
  await sees(page, "This key has no record");
});

test("adding partitions to a compacted topic is refused, with the way to go on", async (t) => {
  const topic = await broker.createTopic({ settings: { "cleanup.policy": "compact" } });
  await broker.write(topic, [{ key: "a", value: 1 }]);
  const page = await open(t, `#/topics/${topic}/partitions`, { refusals: /400/ });
  await press(page, "Add partitions");
  await press(page, "Add");
  await page.getByRole("dialog").getByRole("alert").getByText("is compacted and holds records").waitFor();

  await page.getByRole("dialog").getByRole("link", { name: "settings" }).click();
  await press(page, "Edit partitions.allow-rekeying");
  await fieldOf(page, "Value").fill("true");
  await press(page, "Save");
  await sees(page, "Changed partitions.allow-rekeying");
  await page.getByRole("link", { name: "Partitions" }).click();
  await press(page, "Add partitions");
  await press(page, "Add");
  await becomes(() => column(page, "Partitions", 0), ["0", "1"]);
});

test("the example of a view waits for its topic, and drops a network that stops matching", async (t) => {
  const page = await open(t, "networks.html");
  const cards = () => page.locator("li").evaluateAll((all) => all.map((li) => li.innerText.split(/\n+/).slice(0, 3)));
  const quake = (key, mag, place) => ({ key, value: { mag, place } });
  await sees(page, "Waiting for the topic quakes");
  await broker.write("quakes", [quake("us", 6.1, "Fiji"), quake("ak", 1.2, "<b>Alaska</b>")]);
  await becomes(cards, [["ak", "1.2", "<b>Alaska</b>"], ["us", "6.1", "Fiji"]]);

  await page.getByRole("slider").press("End");
  await becomes(cards, [["us", "6.1", "Fiji"]]);
  await broker.write("quakes", [quake("us", 2, "Tonga"), quake("ci", 7, "Mojave")]);
  await becomes(cards, [["ci", "7.0", "Mojave"]]);
  await sees(page, "Live: 1 network");
});
