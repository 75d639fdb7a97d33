import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { useBroker } from "./support/broker.js";
import { framesOf, openClient, range, takeValues } from "./support/clients.js";
import { openProxy } from "./support/proxy.js";
import { openScriptedServer } from "./support/scripted-server.js";
import { until } from "./support/waiting.js";

const broker = useBroker();

async function slowClient(t) {
  const proxy = await openProxy(t, broker);
  proxy.delayMs = 10;
  return { proxy, client: openClient(t, proxy.url) };
}

/** All that the topic holds, up to a last record that this adds. */
async function assertHolds(t, topic, values) {
  await broker.write(topic, [{ value: "end" }]);
  const all = openClient(t, broker.url).subscribe(topic, { from: "earliest" });
  assert.deepEqual(await takeValues(all, values.length + 1), [...values, "end"]);
}

test("calls share messages, which do not wait for each other, and each call has its own result", async (t) => {
  const topic = await broker.createTopic();
  const { proxy, client } = await slowClient(t);
  await client.produce(topic, []);

  proxy.loseAnswers();
  const calls = range(0, 4500).map((n) => client.produce(topic, [{ value: 2 * n }, { value: 2 * n + 1 }]));
  const none = client.produce(topic, []);
  await until("all are sent unanswered", () => framesOf(client.sent, "produce").length === 1 + 5);
  proxy.cut();

  assert.deepEqual((await Promise.all(calls)).flat().map(({ offset }) => offset), range(0, 9000));
  assert.deepEqual(await none, []);
  await assertHolds(t, topic, range(0, 9000));
});

test("through cuts, with bad records and own keys among them, good calls are stored once and in order", async (t) => {
  const topic = await broker.createTopic();
  const { proxy, client } = await slowClient(t);
  const bad = [{ valeu: 1 }, { partition: 7 }, { text: "\ud800" }, { timestamp: 2 ** 50 }];
  const isBad = (n) => n % 97 === 13;

  const calls = [];
  for (const n of range(0, 3000)) {
    const options = n % 500 < 3 ? { idempotencyKey: `k${n}` } : {};
    const call = client.produce(topic, isBad(n) ? bad[n % bad.length] : { value: n }, options);
    calls.push(call.then(([{ offset }]) => offset, (error) => error.code));
    if (n % 400 === 200) calls[n].then(() => setTimeout(() => proxy.cut(), n % 30));
    if (n % 150 === 0) await nextTurn();
  }

  const good = range(0, 3000).filter((n) => !isBad(n));
  assert.deepEqual(await Promise.all(calls), range(0, 3000).map((n) => (isBad(n) ? "bad_request" : good.indexOf(n))));
  assert.ok(framesOf(client.sent, "hello").length > 1);
  await assertHolds(t, topic, good);
});

test("a refused call is told of its own record, not of its place in a batch", async (t) => {
  const topic = await broker.createTopic();
  const client = openClient(t, broker.url);

  const outcomes = await Promise.allSettled(
    [{ value: 0 }, { value: 1 }, [{ value: 2 }, { valeu: 3 }]].map((records) => client.produce(topic, records)),
  );

  assert.match(outcomes[2].reason.message, /records\[1\]/);
  await assertHolds(t, topic, [0, 1]);
});

test("a call that is aborted on its way leaves its batch as it was", async (t) => {
  const topic = await broker.createTopic();
  const { proxy, client } = await slowClient(t);
  await client.produce(topic, { value: 0 });
  const stop = new AbortController();

  proxy.loseAnswers();
  const aborted = client.produce(topic, { value: 1 }, { signal: stop.signal });
  const kept = client.produce(topic, { value: 2 });
  await until("they are stored", async () => (await broker.readValues(topic)).length === 3);
  stop.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  proxy.cut();

  assert.deepEqual(await kept, [{ partition: 0, offset: 2 }]);
  await assertHolds(t, topic, [0, 1, 2]);
});

test("what was sent behind a message that is refused for the moment is sent behind it again", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const calls = ["a", "b"].map((key) => client.produce("t", { key }, { idempotencyKey: key }));

  const [first, second] = [await server.next("produce"), await server.next("produce")];
  for (const each of [first, second]) each.answer("error", { code: "unavailable", retryable: true });
  const again = [await server.next("produce"), await server.next("produce")];
  again.forEach((each, offset) => each.answer("produced", { results: [{ partition: 0, offset }] }));

  assert.equal(second.after, first.id);
  assert.deepEqual(again.map((each) => [each.idempotencyKey, each.after]), [["a", undefined], ["b", again[0].id]]);
  assert.deepEqual((await Promise.all(calls)).flat().map(({ offset }) => offset), [0, 1]);
});
