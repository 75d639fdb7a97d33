import assert from "node:assert/strict";
import { test } from "node:test";
import { useBroker } from "./support/broker.js";
import { gather, openClient, range, recordsReceived, sorted, take, takeValues } from "./support/clients.js";
import { until } from "./support/waiting.js";

const broker = useBroker();

test("history and then live records come through a filter, with one notice between them", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  await broker.writeNumbers(topic, range(0, 100), 3);
  const notices = [];
  const subscription = openClient(t, broker.url).subscribe(topic, {
    from: "earliest",
    filter: "value < 50 || value >= 100",
    buffer: 8,
    onCaughtUp: () => notices.push(values.length),
  });
  const { values } = gather(subscription);

  await until("it has caught up", () => subscription.caughtUp);
  await broker.writeNumbers(topic, [100]);
  await until("the live record comes", () => values.includes(100));

  assert.deepEqual(sorted(values), [...range(0, 50), 100]);
  assert.deepEqual(notices, [50]);
});

test("a record has an id that is unique, and can be produced again as it is", async (t) => {
  const [source, copy] = [await broker.createTopic(), await broker.createTopic()];
  const client = openClient(t, broker.url);
  await client.produce(source, { key: "k", value: { n: 1 }, headers: [{ name: "trace", text: "a1" }] });

  const [original] = await take(client.subscribe(source, { from: "earliest" }), 1);
  await client.produce(copy, original);
  const [copied] = await take(client.subscribe(copy, { from: "earliest" }), 1);

  assert.notEqual(copied.id, original.id);
  assert.deepEqual({ ...copied, id: "" }, { ...original, id: "" });
});

test("a slow loop holds no more than its buffer, and holds up no other subscription", async (t) => {
  const [slowTopic, fastTopic] = [await broker.createTopic(), await broker.createTopic()];
  await broker.writeNumbers(slowTopic, range(0, 300));
  await broker.writeNumbers(fastTopic, range(1000, 1300));
  const client = openClient(t, broker.url);

  const slow = client.subscribe(slowTopic, { from: "earliest", buffer: 10 });
  await take(slow, 1);
  await take(client.subscribe(fastTopic, { from: "earliest", buffer: 10 }), 300);

  assert.equal(recordsReceived(client).filter((record) => record.value < 1000).length, 10);
  assert.deepEqual(await takeValues(slow, 299), range(1, 300));
});

test("the cursor leaves out the record at which the loop broke off, and those in the buffer", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  await broker.writeNumbers(topic, range(0, 20), 2);
  const first = openClient(t, broker.url).subscribe(topic, { from: "earliest" });
  assert.equal(first.cursor, null);

  const processed = [];
  for await (const { value } of first) {
    if (processed.length === 13) break;
    processed.push(value);
  }
  const second = openClient(t, broker.url).subscribe(topic, { from: JSON.parse(JSON.stringify(first.cursor)) });

  assert.deepEqual(sorted([...processed, ...(await takeValues(second, 7))]), range(0, 20));
});

test("with manual commits, only commit() moves the cursor", async (t) => {
  const topic = await broker.createTopic();
  await broker.writeNumbers(topic, range(0, 10));
  const subscription = openClient(t, broker.url).subscribe(topic, { from: "earliest", commit: "manual" });

  const records = await take(subscription, 5);
  assert.deepEqual(subscription.cursor.offsets, { 0: 0 });
  await subscription.commit(records[1]);
  assert.deepEqual(subscription.cursor.offsets, { 0: 2 });
  await subscription.commit();
  assert.deepEqual(subscription.cursor.offsets, { 0: 5 });
});

test("records that retention removed are reported as a gap, which the page may refuse to pass", async (t) => {
  const topic = await broker.createTopic({ settings: { "retention.ms": "1" } });
  await broker.writeNumbers(topic, range(0, 5));
  await until("they have expired", async () => (await broker.readValues(topic)).length === 0);
  const client = openClient(t, broker.url);
  const from = { offsets: { 0: 2 } };

  const gaps = [];
  const lenient = client.subscribe(topic, { from, onGap: (gap) => gaps.push(gap) });
  await until("it has caught up", () => lenient.caughtUp);
  assert.deepEqual(gaps, [{ partition: 0, from: 2, to: 5 }]);
  assert.deepEqual(lenient.cursor.offsets, { 0: 5 });

  const strict = client.subscribe(topic, { from, onGap: () => assert.fail("lost records") });
  await assert.rejects(gather(strict).ended, /lost records/);
  assert.deepEqual(strict.cursor.offsets, { 0: 2 });
});

test("a refusal is thrown by the loop, and leaves the client working", async (t) => {
  const topic = await broker.createTopic();
  const client = openClient(t, broker.url);

  await assert.rejects(gather(client.subscribe("missing")).ended, { code: "unknown_topic" });
  await assert.rejects(client.subscribe(topic, { filter: "value >" }).ready, { code: "bad_filter" });
  await assert.rejects(client.subscribe(topic, { from: { offsets: { 0: 9 } } }).ready, { code: "offset_out_of_range" });
  await client.subscribe(topic).ready;
});

test("a signal makes a waiting loop throw, and closing lets it end", async (t) => {
  const topic = await broker.createTopic();
  const client = openClient(t, broker.url);
  const stop = new AbortController();
  const [aborted, closed] = [client.subscribe(topic, { signal: stop.signal }), client.subscribe(topic)];
  const [abortedLoop, closedLoop] = [gather(aborted), gather(closed)];
  await Promise.all([aborted.ready, closed.ready]);

  stop.abort();
  await assert.rejects(abortedLoop.ended, { name: "AbortError" });
  await client.close();
  await closedLoop.ended;

  assert.equal(client.status, "closed");
  assert.throws(() => client.subscribe(topic), { code: "closed" });
});
