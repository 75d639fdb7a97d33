import assert from "node:assert/strict";
import { test } from "node:test";
import { useBroker } from "./support/broker.js";
import { framesOf, openClient, range, take } from "./support/clients.js";
import { becomes } from "./support/console.js";
import { openProxy } from "./support/proxy.js";
import { dashboard, holds, valuesOf } from "./support/views.js";
import { until } from "./support/waiting.js";

const broker = useBroker();

test("get gives the newest record, and nothing for a key that is deleted or unknown", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  const client = openClient(t, broker.url);
  for (const value of range(0, 5)) {
    await client.produce(topic, { key: "a/b", value });
    assert.equal((await client.get(topic, "a/b")).value, value);
  }
  await client.produce(topic, [{ keyBase64: "/w==", text: "12345678901234567890" }, { key: "", value: null }]);
  await client.produce(topic, { key: "a/b" });

  assert.equal((await client.get(topic, { keyBase64: "/w==" }, { raw: true })).text, "12345678901234567890");
  assert.equal((await client.get(topic, "")).value, null);
  assert.deepEqual([await client.get(topic, "a/b"), await client.get(topic, "other")], [undefined, undefined]);
  await assert.rejects(client.get("none", "a"), { code: "unknown_topic" });
  await assert.rejects(client.get(topic, "k".repeat(5_000_000)), { code: "too_large" });
  await assert.rejects(client.get(topic, Promise.resolve("a")), /A key is a string/);
});

test("many lookups at once outlast a lost link, and one that cannot be sent times out", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, range(0, 1000).map((value) => ({ key: `k${value}`, value })));
  const proxy = await openProxy(t, broker);
  const client = openClient(t, proxy.url);
  await client.get(topic, "k0");

  proxy.loseAnswers();
  const all = Promise.all(range(0, 1000).map((value) => client.get(topic, `k${value}`)));
  proxy.goDown();
  await assert.rejects(client.get(topic, "k0", { timeoutMs: 50 }), { code: "timeout" });
  proxy.restore();

  assert.deepEqual((await all).map((record) => record.value), range(0, 1000));
  const [late] = await Promise.allSettled([client.get(topic, "k0"), client.close()]);
  assert.equal(late.reason.code, "closed");
});

test("a view holds the matching rows in order of key, and drops those that go or stop matching", async (t) => {
  const topic = await broker.createTopic({ partitions: 3 });
  await broker.write(topic, [{ key: "c", value: 1 }, { key: "b", value: 2 }, { key: "a", value: 0 }, { value: 9 }]);
  const view = openClient(t, broker.url).view(topic, { filter: "value > 0" });
  assert.deepEqual([view.status, view.size], ["loading", 0]);
  await view.ready;
  assert.deepEqual([view.status, [...view.keys()], view.get("b").value, view.has("a")], ["live", ["b", "c"], 2, false]);

  await broker.write(topic, [{ key: "a", value: 3 }, { key: "b", value: 0 }, { key: "c" }, { value: 9 }]);
  await holds(view, { a: 3 });
  await broker.write(topic, [{ key: "a", value: "three" }]);
  await becomes(() => [view.size, view.unevaluated], [0, 1]);
});

test("a key that is not UTF-8 is a row of its own, which get finds under the same name", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, [{ keyBase64: "/w==", value: 1 }, { key: "/w==", value: 2 }]);
  const client = openClient(t, broker.url);
  const view = client.view(topic);
  await view.ready;

  assert.equal(view.size, 2);
  for (const [key, record] of view) assert.deepEqual(await client.get(topic, key), record);
});

test("it keeps the contracts of React's useSyncExternalStore and of a Svelte store", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, [{ key: "a", value: 1 }]);
  const { subscribe, getSnapshot, ready, close } = openClient(t, broker.url).view(topic);
  const [seen, others] = [[], []];
  const listener = (snapshot) => seen.push(snapshot);

  const [stop, stopTwin] = [subscribe(listener), subscribe(listener)];
  assert.deepEqual(seen.map((each) => each === getSnapshot()), [true, true]);
  stopTwin();
  await ready;
  const first = getSnapshot();
  await broker.write(topic, [{ value: "no key, so no change" }]);
  await broker.write(topic, [{ key: "a", value: 2 }]);
  await until("it changes", () => getSnapshot() !== first);
  stop();
  subscribe((snapshot) => others.push(snapshot.status));
  await close();

  assert.deepEqual(seen.slice(2).map(valuesOf), [{ a: 1 }, { a: 2 }]);
  assert.equal(seen[2], first);
  assert.equal(getSnapshot(), getSnapshot());
  assert.deepEqual([others, valuesOf(getSnapshot())], [["live", "closed"], { a: 2 }]);
});

test("a view is stale while its link is down, and then shows all that it missed at once", async (t) => {
  const topic = await broker.createTopic({ partitions: 2 });
  await broker.write(topic, [{ key: "a", value: 1 }, { key: "b", value: 1 }]);
  const proxy = await openProxy(t, broker);
  const view = openClient(t, proxy.url).view(topic, { filter: "value > 0" });
  await view.ready;
  const seen = [];
  view.subscribe((snapshot) => seen.push([snapshot.status, valuesOf(snapshot)]));

  proxy.goDown();
  await broker.write(topic, [{ key: "a", value: 0 }, { key: "b" }, { key: "c", value: 1 }]);
  proxy.restore();

  await becomes(() => seen, [["live", { a: 1, b: 1 }], ["stale", { a: 1, b: 1 }], ["live", { c: 1 }]]);
});

test("a view that fails says why, in ready and to its listeners", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, range(0, 3).map((value) => ({ key: `k${value}`, value })));
  const client = openClient(t, broker.url);

  await assert.rejects(client.view(topic, { filter: "value ===" }).ready, { code: "bad_filter" });
  await assert.rejects(client.view(topic, { maxRows: 2 }).ready, { code: "too_large" });
  assert.throws(() => client.view(topic, { filtre: "" }), /Unknown option filtre/);
  const view = client.view(topic, { maxRows: 3 });
  await view.ready;
  const codes = [];
  view.subscribe(({ error }) => codes.push(error?.code));
  await broker.http("DELETE", `/v1/topics/${topic}`);
  await becomes(() => [view.status, codes], ["closed", [undefined, "unknown_topic"]]);
});

test("a snapshot's cursor resumes with retractions, and so does one that 0.1.0 saved in mid-snapshot", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, range(0, 4).map((n) => ({ key: `k${n}`, value: 1 })));
  const client = openClient(t, broker.url);
  const first = client.subscribe(topic, { from: "snapshot", filter: "value > 0" });
  await take(first, 3);
  await first.close();
  await broker.write(topic, [{ key: "k0", value: 0 }, { key: "k3", value: 2 }]);

  const { topicId, offsets } = first.cursor;
  for (const from of [JSON.parse(JSON.stringify(first.cursor)), { topicId, offsets, snapshotEnds: { 0: 4 } }]) {
    const { rows } = dashboard(client.subscribe(topic, { from, filter: "value > 0" }), { k0: 1, k1: 1 });
    await becomes(() => rows, { k1: 1, k2: 1, k3: 2 });
  }
  assert.deepEqual(framesOf(client.received, "reset"), []);
});

test("a group's member that takes over in mid-snapshot finishes it, with retractions", async (t) => {
  const topic = await broker.createTopic();
  await broker.write(topic, range(0, 6).flatMap((n) => [1, 2].map((value) => ({ key: `k${n}`, value }))));
  const options = { group: topic, from: "snapshot", filter: "value > 0" };
  const first = openClient(t, broker.url).subscribe(topic, options);
  await take(first, 3);
  await first.close();
  await broker.write(topic, [{ key: "k0", value: 0 }, { key: "k1" }]);

  const rest = await take(openClient(t, broker.url).subscribe(topic, options), 6);

  const expected = ["k2 2", "k3 2", "k4 2", "k5 2", "k0 retracted", "k1 retracted"];
  assert.deepEqual(rest.map(({ key, value, retracted }) => `${key} ${retracted ? "retracted" : value}`), expected);
});
