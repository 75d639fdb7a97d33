import assert from "node:assert/strict";
import { test } from "node:test";
import { useBroker } from "./support/broker.js";
import { framesOf, openClient, range } from "./support/clients.js";
import { openProxy } from "./support/proxy.js";
import { until } from "./support/waiting.js";

const broker = useBroker();

test("a lost answer leads to a retry that stores nothing twice and keeps the order", async (t) => {
  const topic = await broker.createTopic();
  const proxy = await openProxy(t, broker);
  const client = openClient(t, proxy.url);
  await client.produce(topic, { value: 0 });

  proxy.loseAnswers();
  const calls = Promise.all(range(1, 10).map((value) => client.produce(topic, { value })));
  await until("they are stored", async () => (await broker.readValues(topic)).length === 10);
  proxy.cut();

  assert.deepEqual((await calls).map(([{ offset }]) => offset), range(1, 10));
  assert.deepEqual(await broker.readValues(topic), range(0, 10));
});

test("a retry after the broker was killed stores nothing twice", async (t) => {
  const topic = await broker.createTopic();
  const proxy = await openProxy(t, broker);
  const client = openClient(t, proxy.url);
  await client.produce(topic, { value: 0 });

  proxy.loseAnswers();
  const call = client.produce(topic, [{ value: 1 }, { value: 2 }]);
  await until("they are stored", async () => (await broker.readValues(topic)).length === 3);
  await broker.kill();
  await broker.start();

  assert.deepEqual(await call, [{ partition: 0, offset: 1 }, { partition: 0, offset: 2 }]);
  assert.deepEqual(await broker.readValues(topic), [0, 1, 2]);
});

test("a refused call, even one too large to send, fails alone", async (t) => {
  const topic = await broker.createTopic();
  const client = openClient(t, broker.url);

  const outcomes = await Promise.allSettled([
    client.produce(topic, { valeu: 1 }),
    client.produce(topic, { text: "x".repeat(40 * 1024 * 1024) }),
    client.produce(topic, { value: JSON.parse("[".repeat(2000) + "]".repeat(2000)) }),
    client.produce(topic, { value: 2 }),
  ]);

  assert.deepEqual(outcomes.map(({ reason }) => reason?.code), ["bad_request", "too_large", "bad_request", undefined]);
  assert.deepEqual(await broker.readValues(topic), [2]);
  assert.equal(framesOf(client.sent, "hello").length, 1);
});

test("a call that times out or is aborted while the link is down is never sent", async (t) => {
  const topic = await broker.createTopic();
  const proxy = await openProxy(t, broker);
  proxy.goDown();
  const client = openClient(t, proxy.url);
  const stop = new AbortController();

  const aborted = client.produce(topic, { value: 1 }, { signal: stop.signal });
  await assert.rejects(client.produce(topic, { value: 2 }, { timeoutMs: 20 }), { code: "timeout", message: /never/ });
  stop.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  proxy.restore();
  await client.produce(topic, { value: 3 });

  assert.deepEqual(await broker.readValues(topic), [3]);
});

test("calls cannot pile up without bound while the link is down", async (t) => {
  const proxy = await openProxy(t, broker);
  proxy.goDown();
  const client = openClient(t, proxy.url);

  void Promise.allSettled(range(0, 10_000).map((value) => client.produce("t", { value })));

  await assert.rejects(client.produce("t", { value: 0 }), { code: "queue_full" });
});

test("closing waits for the calls under way, which keep the records as they were at the call", async (t) => {
  const topic = await broker.createTopic();
  const client = openClient(t, broker.url);

  const record = { value: 0 };
  for (; record.value < 5; record.value++) void client.produce(topic, record);
  await client.close();

  assert.deepEqual(await broker.readValues(topic), range(0, 5));
});
