import assert from "node:assert/strict";
import { test } from "node:test";
import { range } from "../support/clients.js";
import { becomes, cells, column, fieldOf, press, sees, stat, useConsole } from "../support/console.js";
import { millrace, startConsumer, writeInTransaction } from "../support/programs.js";
import { screenshot } from "../support/screenshot.js";

const { broker, open } = useConsole();
const outlook = (page) => Promise.all([stat(page, "Lag"), stat(page, "Time to catch up")]);

test("a new consumer that has not committed is not stalled", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  await broker.writeNumbers(topic, range(0, 60), 3);
  await startConsumer(t, broker, "fresh", topic);
  const page = await open(t, "#/groups/fresh", { refusals: /status of 404/ });
  await becomes(() => cells(page, "Partitions", 2, 3, 4), Array(3).fill(["none", "20", "–"]));
  assert.deepEqual(await outlook(page), ["0", "No commits yet"]);
  await screenshot(page, "group-no-commits", { fullPage: true });
});

test("a transaction's marker at the end is no lag", async (t) => {
  const topic = await broker.createTopic();
  await writeInTransaction(broker, topic, ["a", "b"]);
  await broker.http("POST", "/v1/groups/marked/offsets", { topic, to: { offsets: { 0: 2 } } });
  const page = await open(t, "#/groups/marked");
  await becomes(() => cells(page, "Partitions", 2, 3, 4), [["2", "3", "0"]]);
  assert.deepEqual(await outlook(page), ["0", "Caught up"]);
  await screenshot(page, "group-trailing-marker", { fullPage: true });
});

test("members with one client id are told apart, and those in a rebalance are joining", async (t) => {
  const topic = await broker.createTopic();
  const join = () => startConsumer(t, broker, "twins", topic, "client.id=worker", "heartbeat.interval.ms=200");
  const [first] = await Promise.all([join(), join()]);
  const page = await open(t, "#/groups/twins", { refusals: /status of 404/ });
  await becomes(() => column(page, "Members", 1), ["active", "standby"]);
  const names = await column(page, "Members", 0);
  assert.match(names.join(), /^worker#\S{6},worker#\S{6}$/);
  assert.notEqual(names[0], names[1]);
  assert.deepEqual(await column(page, "Partitions", 1), [names[0]]);
  await screenshot(page, "group-namesakes", { fullPage: true });

  // A member that is frozen holds up the next rebalance.
  first.signal("SIGSTOP");
  await join();
  await becomes(() => column(page, "Members", 1), ["joining", "joining", "joining"]);
  assert.equal(await stat(page, "Standing by"), "0");
  await screenshot(page, "group-joining", { fullPage: true });
});

test("the preview of a move follows the group, and refuses a place that is gone", async (t) => {
  const topic = await broker.createTopic();
  await broker.writeNumbers(topic, range(0, 10));
  await broker.http("POST", "/v1/groups/moved/offsets", { topic, to: { offsets: { 0: 2 } } });
  const consumer = await startConsumer(t, broker, "moved", topic, "auto.commit.interval.ms=600000");
  const page = await open(t, "#/groups/moved", { refusals: /status of 400/ });
  await becomes(() => column(page, "Members", 1), ["active"]);
  await press(page, "Move offsets");
  await sees(page, "The group is in use");
  await becomes(() => cells(page, "What would change"), [["0", "2", "0", "reads 2 again"]]);

  await becomes(() => consumer.values.at(-1), "9");
  await consumer.stop();
  await becomes(() => cells(page, "What would change"), [["0", "10", "0", "reads 10 again"]]);
  await page.getByText("The group is in use").waitFor({ state: "hidden" });
  await screenshot(page, "move-after-members-stop");

  await millrace(broker, "topic", "trim", topic, "--to", "6");
  await fieldOf(page, "Move to").selectOption("An offset");
  await fieldOf(page, "Offset").fill("3");
  await sees(page, "Offset 3 is before the start");
  await screenshot(page, "move-below-start");
  await press(page, "Move");
  await page.getByRole("alert").getByText("before the start").waitFor();
  assert.equal((await broker.http("GET", "/v1/groups/moved")).offsets[0].offset, 10);
});
