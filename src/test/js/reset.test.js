// Resets and out-of-order records at exact moments, which only a scripted server can give.
import assert from "node:assert/strict";
import { test } from "node:test";
import { framesOf, openClient, take, untilReceived } from "./support/clients.js";
import { becomes } from "./support/console.js";
import { openScriptedServer } from "./support/scripted-server.js";
import { dashboard, holds, valuesOf } from "./support/views.js";

const START = { topicId: "id", offsets: { 0: 0 }, ends: { 0: 2 }, view: "first" };
const RESET = { partitions: [0], offsets: { 0: 0 }, ends: { 0: 9 }, view: "second" };

const row = (key, offset, more = { value: offset }) => ({ partition: 0, offset, timestamp: 1, key, ...more });
const frame = (next, ...records) => ({ partition: 0, next, records });
const summary = (records) => records.map(({ key, retracted }) => (retracted ? `-${key}` : key));

/** Opens something with the client, and serves it the rows a and b. */
async function twoRows(t, open) {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const reader = open(client);
  const { answer } = await server.next("subscribe");
  answer("subscribed", START);
  answer("records", frame(2, row("a", 0), row("b", 1)));
  return { server, client, reader, answer };
}

const snapshot = (options) => (client) => client.subscribe("t", { from: "snapshot", ...options });

test("a reset retracts the keys that the loop was given, before the new snapshot and being caught up", async (t) => {
  const { reader, answer, client } = await twoRows(t, snapshot());
  await take(reader, 1);
  answer("reset", RESET);
  answer("records", frame(9, row("b", 1)));
  await untilReceived(client, "records", 2);

  assert.deepEqual(summary(await take(reader, 1)), ["-a"]);
  assert.deepEqual(reader.cursor, { topicId: "id", offsets: { 0: 0 }, view: "second", resetting: true, keys: ["a"] });
  assert.deepEqual([summary(await take(reader, 1)), reader.caughtUp], [["b"], false]);
  dashboard(reader);
  await becomes(() => reader.cursor, { topicId: "id", offsets: { 0: 9 }, view: "second", keys: ["b"] });
  assert.equal(reader.caughtUp, true);
});

test("onReset takes the place of the retractions, and of the cursor's keys", async (t) => {
  const events = [];
  const { reader, answer } = await twoRows(t, snapshot({ onReset: (partitions) => events.push(partitions) }));
  await take(reader, 2);
  answer("reset", RESET);
  answer("records", frame(9, row("c", 8)));

  events.push(...summary(await take(reader, 1)));

  assert.deepEqual(events, [[0], "c"]);
  assert.deepEqual(reader.cursor, { topicId: "id", offsets: { 0: 0 }, view: "second" });
});

test("another page load retracts its cursor's keys, and fails if the cursor lists none", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const resume = async (more, resets = true) => {
    const cursor = { topicId: "id", offsets: { 0: 2 }, view: "first" };
    const reader = client.subscribe("t", { from: { ...cursor, ...more } });
    const { answer, from } = await server.next("subscribe");
    assert.deepEqual(from, cursor);
    answer("subscribed", { ...START, offsets: cursor.offsets });
    if (resets) answer("reset", RESET);
    return reader;
  };

  const [binary] = await take(await resume({ keys: ["\udc00/w=="] }), 1);
  assert.deepEqual([binary.keyBase64, binary.retracted], ["/w==", true]);
  assert.deepEqual(summary(await take(await resume({ keys: ["b"], resetting: true }, false), 1)), ["-b"]);
  await assert.rejects(take(await resume({}), 1), { code: "reset" });
});

test("records out of order are delivered and move no position, and a token counts after them", async (t) => {
  const { reader, answer, client } = await twoRows(t, snapshot({ commit: "manual" }));
  answer("records", frame(2, row("a", 0, { retracted: true }), row("c", 70, { partition: 1, value: 0 })));
  answer("records", { ...frame(2), view: "newer" });
  await untilReceived(client, "records", 3);

  const records = await take(reader, 4);
  await reader.commit(records[3]);

  assert.deepEqual(summary(records), ["a", "b", "-a", "c"]);
  assert.notEqual(records[0].id, records[2].id);
  assert.deepEqual([reader.cursor.offsets, reader.cursor.view], [{ 0: 2 }, "first"]);
  await reader.commit();
  assert.equal(reader.cursor.view, "newer");
});

test("a view keeps its rows through a reset until the new ones are complete", async (t) => {
  const { reader: view, answer, client } = await twoRows(t, (opener) => opener.view("t"));
  await view.ready;
  answer("reset", RESET);
  answer("records", frame(5, row("c", 4)));
  await untilReceived(client, "records", 2);
  assert.deepEqual([view.status, valuesOf(view)], ["stale", { a: 0, b: 1 }]);

  answer("records", frame(9, row("b", 8)));

  await holds(view, { b: 8, c: 4 });
  assert.equal(view.status, "live");
});

test("a member commits nothing from before a reset, and retracts only that partition's keys", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const reader = client.subscribe("t", { from: "snapshot", group: "g" });
  const join = async (more) => {
    const request = await server.next("subscribe");
    request.answer("subscribed", { topicId: "id", offsets: {}, ends: { 0: 9, 1: 9 } });
    request.answer("assigned", { partitions: [0, 1], offsets: { 0: 0, 1: 0 }, ends: { 0: 9, 1: 9 }, ...more });
    return request;
  };
  const first = await join();
  first.answer("records", { partition: 1, next: 1, records: [row("other", 0, { partition: 1, value: 0 })] });
  first.answer("records", frame(8, row("a", 6), row("b", 7)));
  const [, , inHand] = await take(reader, 3);
  await server.next("commit");
  first.socket.terminate();

  const second = await join({ reset: [0] });
  await untilReceived(client, "assigned", 2);
  second.answer("reset", { partitions: [0], offsets: { 0: 0 }, ends: { 0: 9 } });
  second.answer("records", frame(4, row("c", 3)));
  await untilReceived(client, "records", 3);
  await reader.commit(inHand);

  assert.deepEqual(summary(await take(reader, 3)), ["-a", "-b", "c"]);
  const commits = framesOf(client.sent, "commit").filter(({ id }) => id === second.id);
  assert.deepEqual(commits, []);
});

test("a member that took over cannot retract its predecessor's keys, so a reset needs onReset", async (t) => {
  const server = await openScriptedServer(t);
  const takeOver = async (options) => {
    const reader = openClient(t, server.url).subscribe("t", { from: "snapshot", group: "g", ...options });
    const { answer } = await server.next("subscribe");
    answer("subscribed", { topicId: "id", offsets: {}, ends: { 0: 9 } });
    answer("assigned", { partitions: [0], offsets: { 0: 0 }, ends: { 0: 9 }, reset: [0] });
    answer("reset", { partitions: [0], offsets: { 0: 0 }, ends: { 0: 9 } });
    answer("records", frame(4, row("c", 3)));
    return take(reader, 1);
  };
  const resets = [];

  await assert.rejects(takeOver({}), { code: "reset" });
  assert.deepEqual([summary(await takeOver({ onReset: (each) => resets.push(each) })), resets], [["c"], [[0]]]);
});

test("a group without offsets needs no onReset, and its member lets go of what it held", async (t) => {
  const server = await openScriptedServer(t);
  const join = async (...rows) => {
    const request = await server.next("subscribe");
    request.answer("subscribed", { topicId: "id", offsets: {}, ends: { 0: 9 } });
    request.answer("assigned", { partitions: [0], offsets: { 0: 2 }, ends: { 0: 9 }, fresh: [0] });
    request.answer("records", frame(9, ...rows));
    return request;
  };
  const reader = openClient(t, server.url).subscribe("t", { from: "snapshot", group: "g" });
  const first = await join(row("a", 3));
  assert.deepEqual(summary(await take(reader, 1)), ["a"]);
  first.socket.terminate();
  await join(row("b", 4));
  assert.deepEqual(summary(await take(reader, 2)), ["-a", "b"]);

  const resets = [];
  const onReset = (partitions) => resets.push(partitions);
  const other = openClient(t, server.url).subscribe("t", { from: "snapshot", group: "g", onReset });
  await join(row("b", 4));
  assert.deepEqual([summary(await take(other, 1)), resets], [["b"], [[0]]]);
});

test("a member that rejoins behind its work applies it all again, and commits none of it early", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const reader = client.subscribe("t", { from: "snapshot", group: "g", commit: "manual" });
  const join = async (offset) => {
    const request = await server.next("subscribe");
    request.answer("subscribed", { topicId: "id", offsets: {}, ends: { 0: 6 } });
    request.answer("assigned", { partitions: [0], offsets: { 0: offset }, ends: { 0: 6 } });
    return request;
  };
  const first = await join(0);
  first.answer("records", frame(6, row("a", 1), row("x", 4), row("a", 5)));
  await take(reader, 3);
  const refused = assert.rejects(reader.commit(), { code: "not_owner" });
  await server.next("commit");
  first.socket.terminate();

  const second = await join(4);
  second.answer("records", frame(4, row("a", 1, { retracted: true }), row("x", 4, { retracted: true })));
  second.answer("records", frame(6, row("a", 5)));

  await refused;
  const expired = await take(reader, 2);
  await reader.commit(expired[1]);
  assert.deepEqual(reader.cursor.offsets, { 0: 4 });
  assert.deepEqual(summary([...expired, ...(await take(reader, 1))]), ["-a", "-x", "a"]);
});
