// What the client does with answers that today's broker does not give when it is healthy.
import assert from "node:assert/strict";
import { test } from "node:test";
import WebSocket from "ws";
import { connect } from "../../main/resources/web/millrace.js";
import { framesOf, gather, openClient, takeValues, untilReceived } from "./support/clients.js";
import { openScriptedServer, recordsFrame } from "./support/scripted-server.js";
import { until } from "./support/waiting.js";

const UNAVAILABLE = { code: "unavailable", message: "not now", retryable: true };
const SUBSCRIBED = { topicId: "T", offsets: { 0: 0 }, ends: { 0: 0 } };

async function joinGroup(server, partitions) {
  const request = await server.next("subscribe");
  request.answer("subscribed", { ...SUBSCRIBED, offsets: {} });
  request.answer("assigned", { partitions, offsets: Object.fromEntries(partitions.map((each) => [each, 0])) });
  return request;
}

test("ops, fields and ids that the client does not know are ignored", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const subscription = client.subscribe("t");
  const produced = client.produce("t", { value: 1 });

  const request = await server.next("subscribe");
  request.answer("weather", { partition: 0, records: "none" });
  request.answer("subscribed", { ...SUBSCRIBED, colour: "blue" });
  request.answer("records", { ...recordsFrame(0, [9]), id: "somebody else" });
  request.socket.send("null");
  request.answer("records", recordsFrame(0, [0]));
  const produce = await server.next("produce");
  produce.answer("progress");
  produce.answer("produced", { results: [{ partition: 0, offset: 1 }] });

  assert.deepEqual(await takeValues(subscription, 1), [0]);
  assert.deepEqual(await produced, [{ partition: 0, offset: 1 }]);
});

test("a subscription that the server ends for the moment resumes where it was", async (t) => {
  const server = await openScriptedServer(t);
  const subscription = openClient(t, server.url).subscribe("t", { buffer: 10 });

  const first = await server.next("subscribe");
  first.answer("subscribed", SUBSCRIBED);
  first.answer("records", recordsFrame(0, [0, 1, 2]));
  first.answer("error", { ...UNAVAILABLE, ended: true });
  const second = await server.next("subscribe");
  second.answer("subscribed", { ...SUBSCRIBED, offsets: { 0: 3 } });
  second.answer("records", recordsFrame(0, [3]));

  assert.deepEqual(second.from, { topicId: "T", offsets: { 0: 3 } });
  assert.equal(second.credit, 7);
  assert.deepEqual(await takeValues(subscription, 4), [0, 1, 2, 3]);
});

test("a produce that is refused for the moment keeps its key and its place in line", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const calls = [client.produce("t", { value: "a" })];

  const first = await server.next("produce");
  first.answer("error", UNAVAILABLE);
  await untilReceived(client, "error");
  calls.push(client.produce("t", { value: "b" }));
  const retry = await server.next("produce");
  retry.answer("produced", { results: [] });
  const second = await server.next("produce");
  second.answer("produced", { results: [] });
  await Promise.all(calls);

  assert.equal(second.after, retry.id);
  assert.deepEqual([retry.records, second.records], [[{ value: "a" }], [{ value: "b" }]]);
  assert.equal(retry.idempotencyKey, first.idempotencyKey);
  assert.notEqual(second.idempotencyKey, first.idempotencyKey);
});

test("a produce is not sent again after a sleep that outlasted its key, though no timer has fired", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const call = client.produce("t", { value: 1 });
  const { socket } = await server.next("produce");

  const wakingMs = Date.now() + 120_000;
  t.mock.method(Date, "now", () => wakingMs);
  socket.terminate();

  await assert.rejects(call, { code: "timeout", message: /may have been stored/ });
  assert.equal(framesOf(client.sent, "produce").length, 1);
});

test("a commit that is refused for the moment is tried again", async (t) => {
  const server = await openScriptedServer(t);
  const subscription = openClient(t, server.url).subscribe("t", { group: "g", commit: "manual" });
  (await joinGroup(server, [0])).answer("records", recordsFrame(0, [0, 1]));
  await takeValues(subscription, 2);

  const committed = subscription.commit();
  (await server.next("commit")).answer("error", UNAVAILABLE);
  const retry = await server.next("commit");
  retry.answer("committed");

  await committed;
  assert.deepEqual(retry.offsets, { 0: 2 });
});

test("a revoke is answered only after the running body has finished and its commit is confirmed", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const subscription = client.subscribe("t", { group: "g" });
  const member = await joinGroup(server, [0]);
  member.answer("records", recordsFrame(0, [0, 1, 2]));
  await takeValues(subscription, 1);

  member.answer("revoke", { partitions: [0] });
  await untilReceived(client, "revoke");
  const rest = gather(subscription);
  const commit = await server.next("commit");
  assert.deepEqual(framesOf(client.sent, "release"), []);
  commit.answer("committed");
  await server.next("release");

  assert.deepEqual(commit.offsets, { 0: 1 });
  assert.deepEqual(rest.values, []);
});

test("a partition that is taken away by force hands out nothing more, and its commit is refused", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const subscription = client.subscribe("t", { group: "g" });
  const member = await joinGroup(server, [0, 1]);
  member.answer("records", recordsFrame(1, [0, 1, 2]));
  await takeValues(subscription, 1);

  member.answer("revoke", { partitions: [1] });
  member.answer("assigned", { partitions: [0], offsets: { 0: 0 } });
  member.answer("records", recordsFrame(0, [7]));
  await untilReceived(client, "assigned", 2);

  await assert.rejects(subscription.commit({ partition: 1, offset: 0 }), { code: "not_owner" });
  assert.deepEqual(await takeValues(subscription, 1), [7]);
  assert.deepEqual([...framesOf(client.sent, "commit"), ...framesOf(client.sent, "release")], []);
});

test("a revoked partition that comes back before it was released loses none of its records", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const subscription = client.subscribe("t", { group: "g" });
  const member = await joinGroup(server, [0]);
  member.answer("records", recordsFrame(0, [0, 1, 2]));
  await takeValues(subscription, 1);

  member.answer("revoke", { partitions: [0] });
  member.answer("assigned", { partitions: [0], offsets: { 0: 0 } });
  member.answer("records", recordsFrame(0, [0, 1, 2]));
  await untilReceived(client, "records", 2);

  assert.deepEqual(await takeValues(subscription, 2), [1, 2]);
  assert.deepEqual(framesOf(client.sent, "release"), []);
});

test("a group whose offsets were set back while the link was down reads again", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);
  const { values } = gather(client.subscribe("t", { group: "g" }));
  const first = await joinGroup(server, [0]);
  first.answer("records", recordsFrame(0, [0]));
  (await server.next("commit")).answer("committed");
  await untilReceived(client, "committed");

  first.socket.terminate();
  (await joinGroup(server, [0])).answer("records", recordsFrame(0, [0]));

  await until("it is read again", () => values.length === 2);
  assert.deepEqual(values, [0, 0]);
});

test("records, credit and commits flow while no timer fires, as in a background tab", async (t) => {
  const server = await openScriptedServer(t);
  const realSetTimeout = setTimeout;
  t.mock.method(globalThis, "setTimeout", (action) => realSetTimeout(action, 60_000).unref());
  const { values } = gather(openClient(t, server.url).subscribe("t", { group: "g", buffer: 2 }));

  const member = await joinGroup(server, [0]);
  member.answer("records", recordsFrame(0, [0]));
  assert.equal((await server.next("credit")).records, 1);
  (await server.next("commit")).answer("committed");
  member.answer("revoke", { partitions: [0] });

  await server.next("release");
  assert.deepEqual(values, [0]);
});

test("a token is presented first, renewed before it expires, and asked for anew on each socket", async (t) => {
  const server = await openScriptedServer(t);
  let issued = 0;
  const client = openClient(t, server.url, { token: async () => `token-${++issued}`, deadLinkMs: 1000 });
  client.subscribe("t");

  const first = await server.next("auth");
  assert.deepEqual(framesOf(client.sent, "subscribe"), []);
  first.answer("authenticated", { expires: Date.now() + 200 });
  await server.next("subscribe");
  const renewal = await server.next("auth");
  assert.equal(renewal.socket, first.socket);
  renewal.socket.terminate();
  const afresh = await server.next("auth");

  assert.deepEqual([first.token, renewal.token, afresh.token], ["token-1", "token-2", "token-3"]);
});

test("a token that expired unnoticed is replaced, and the subscription goes on", async (t) => {
  const server = await openScriptedServer(t);
  const subscription = openClient(t, server.url, { token: () => "token" }).subscribe("t");
  const expires = Date.now() + 3_600_000;
  (await server.next("auth")).answer("authenticated", { expires });
  const first = await server.next("subscribe");

  t.mock.method(Date, "now", () => expires + 1);
  first.answer("error", { code: "unauthorized", message: "expired", retryable: false, ended: true });
  (await server.next("auth")).answer("authenticated", {});
  const second = await server.next("subscribe");
  second.answer("subscribed", SUBSCRIBED);
  second.answer("records", recordsFrame(0, [0]));

  assert.deepEqual(await takeValues(subscription, 1), [0]);
});

test("a token callback that fails is tried again, and a token that is refused fails the loop", async (t) => {
  const server = await openScriptedServer(t);
  let calls = 0;
  const token = () => (++calls === 1 ? Promise.reject(new Error("offline")) : "wrong");
  const { ended } = gather(openClient(t, server.url, { token }).subscribe("t"));

  (await server.next("auth")).answer("error", { code: "unauthorized", message: "no", retryable: false });

  await assert.rejects(ended, { name: "MillraceError", code: "unauthorized" });
});

test("a server for which the runtime refuses to make a socket is passed over", async (t) => {
  const server = await openScriptedServer(t);
  const refusal = new Error("An insecure WebSocket may not be opened from this page");
  class ChoosySocket extends WebSocket {
    constructor(url) {
      if (url.includes("insecure.test")) throw refusal;
      super(url);
    }
  }
  const causes = [];
  const onStatus = (_status, cause) => causes.push(cause);
  const client = openClient(t, [server.url, "insecure.test"], { WebSocket: ChoosySocket, onStatus });
  const subscription = client.subscribe("t");

  (await server.next("subscribe")).socket.terminate();
  const second = await server.next("subscribe");
  second.answer("subscribed", SUBSCRIBED);
  second.answer("records", recordsFrame(0, [0]));

  assert.deepEqual(await takeValues(subscription, 1), [0]);
  assert.ok(causes.includes(refusal));
});

test("a server's address may take any usual form", async () => {
  const urls = [];
  class UnopenedSocket {
    constructor(url) {
      urls.push(url);
    }

    close() {}
  }
  for (const server of ["localhost:8080", "https://a.test/logs/", new URL("ws://[::1]:80/v1/ws")]) {
    await connect(server, { WebSocket: UnopenedSocket }).close();
  }

  assert.deepEqual(urls, ["ws://localhost:8080/v1/ws", "wss://a.test/logs/v1/ws", "ws://[::1]/v1/ws"]);
  assert.throws(() => connect(undefined, { WebSocket: UnopenedSocket }), /Give connect a node's address/);
  assert.throws(() => connect([], { WebSocket: UnopenedSocket }), /at least one server/);
});

test("a wrong option is named at once", async (t) => {
  const client = openClient(t, (await openScriptedServer(t)).url);

  assert.throws(() => client.subscribe("t", { commit: "later" }), /commit must be/);
  assert.throws(() => client.subscribe("t", { buffer: 0 }), /buffer must be/);
  assert.throws(() => client.subscribe("t", { gruop: "g" }), /Unknown option gruop/);
  await assert.rejects(client.produce("t", {}, { timeoutMs: 120_000 }), /timeoutMs must be .* to 60000/);
});
