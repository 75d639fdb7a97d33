import assert from "node:assert/strict";
import { test } from "node:test";
import { useBroker } from "./support/broker.js";
import { gather, openClient, range, recordsReceived, sorted, take, takeValues } from "./support/clients.js";
import { openProxy } from "./support/proxy.js";
import { until } from "./support/waiting.js";

const broker = useBroker();

test('"latest" resumes from when it subscribed, though no record had come', async (t) => {
  const topic = await broker.createTopic();
  await broker.writeNumbers(topic, [0]);
  const proxy = await openProxy(t, broker);
  const subscription = openClient(t, proxy.url).subscribe(topic);
  await subscription.ready;

  proxy.goDown();
  await broker.writeNumbers(topic, [1, 2]);
  proxy.restore();

  assert.deepEqual(await takeValues(subscription, 2), [1, 2]);
});

test("links that drop with the buffer at any level cause no gap and no repeat", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  await broker.writeNumbers(topic, range(0, 90), 3);
  const proxy = await openProxy(t, broker);
  const client = openClient(t, proxy.url, { deadLinkMs: 60_000 });
  const subscription = client.subscribe(topic, { from: "earliest", buffer: 10 });
  await until("the buffer is full", () => recordsReceived(client).length === 10);

  const values = [];
  for (const count of [0, 3, 17, 70]) {
    proxy.cut();
    await until("the drop is noticed", () => client.status === "reconnecting");
    await until("it is back", () => client.status === "connected");
    values.push(...(await takeValues(subscription, count)));
  }

  assert.deepEqual(sorted(values), range(0, 90));
});

test("a link that goes silent is noticed, and the next server that works takes its place", async (t) => {
  const topic = await broker.createTopic();
  const [dying, down] = [await openProxy(t, broker), await openProxy(t, broker)];
  down.goDown();
  const statuses = [];
  const onStatus = (status) => statuses.push(status);
  const client = openClient(t, [dying.url, down.url, broker.url], { deadLinkMs: 1500, onStatus });
  const subscription = client.subscribe(topic);
  await subscription.ready;

  dying.loseAnswers();
  dying.loseRequests();
  await broker.writeNumbers(topic, [1, 2]);

  assert.deepEqual(await takeValues(subscription, 2), [1, 2]);
  assert.deepEqual(statuses, ["connected", "reconnecting", "reconnecting", "connected"]);
});

test("partitions that were added while the link was down are read from their start", async (t) => {
  const topic = await broker.createTopic();
  const proxy = await openProxy(t, broker);
  const subscription = openClient(t, proxy.url).subscribe(topic);
  await subscription.ready;

  proxy.goDown();
  await broker.http("PATCH", `/v1/topics/${topic}`, { partitions: 2 });
  await broker.writeNumbers(topic, range(0, 4), 2);
  proxy.restore();

  assert.deepEqual(sorted(await takeValues(subscription, 4)), range(0, 4));
});

for (const group of [undefined, "g"]) {
  test(`a topic that was created again is an error ${group ? "in" : "outside"} a group`, async (t) => {
    const topic = await broker.createTopic();
    await broker.writeNumbers(topic, [0]);
    const proxy = await openProxy(t, broker);
    const { values, ended } = gather(openClient(t, proxy.url).subscribe(topic, { from: "earliest", group }));
    await until("the record comes", () => values.length === 1);

    proxy.goDown();
    await broker.http("DELETE", `/v1/topics/${topic}`);
    await broker.createTopic({ name: topic });
    await broker.writeNumbers(topic, [10, 11, 12]);
    proxy.restore();

    await assert.rejects(ended, { code: "unknown_topic" });
    assert.deepEqual(values, [0]);
  });
}

/** Ten keys, each written twice, so that half of the log is superseded. */
async function topicOfKeys() {
  const topic = await broker.createTopic();
  await broker.write(topic, range(0, 10).flatMap((n) => ["old", "new"].map((value) => ({ key: `k${n}`, value }))));
  return topic;
}

/** Deletes a key that was delivered and changes one that was not. */
function changeKeys(topic) {
  return broker.write(topic, [{ key: "k0" }, { key: "k9", value: "newer" }]);
}

const REST_OF_SNAPSHOT = [...range(2, 10).map((n) => `k${n}=new`), "k0=undefined", "k9=newer"];

async function takePairs(subscription, count) {
  return (await take(subscription, count)).map(({ key, value }) => `${key}=${value}`);
}

test("an interrupted snapshot goes on as of its start, and then misses no change", async (t) => {
  const topic = await topicOfKeys();
  const proxy = await openProxy(t, broker);
  const subscription = openClient(t, proxy.url).subscribe(topic, { from: "snapshot", buffer: 2 });
  assert.deepEqual(await takePairs(subscription, 2), ["k0=new", "k1=new"]);

  proxy.goDown();
  await changeKeys(topic);
  proxy.restore();

  assert.deepEqual(await takePairs(subscription, 10), REST_OF_SNAPSHOT);
});

test("a cursor from the middle of a snapshot finishes it, and lists the keys that are left", async (t) => {
  const topic = await topicOfKeys();
  const first = openClient(t, broker.url).subscribe(topic, { from: "snapshot" });
  await take(first, 3);
  await first.close();

  await changeKeys(topic);
  const second = openClient(t, broker.url).subscribe(topic, { from: JSON.parse(JSON.stringify(first.cursor)) });

  assert.deepEqual(await takePairs(second, 10), REST_OF_SNAPSHOT);
  assert.deepEqual([second.cursor.offsets, second.cursor.keys], [{ 0: 21 }, range(1, 10).map((n) => `k${n}`)]);
});
