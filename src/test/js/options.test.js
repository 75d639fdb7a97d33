import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient } from "./support/clients.js";
import { openScriptedServer } from "./support/scripted-server.js";

const refusal = (message) => ({ name: "TypeError", message });

test("an option of a wrong type or an unknown name is refused at the call", async (t) => {
  const server = await openScriptedServer(t);
  const client = openClient(t, server.url);

  for (const filter of [() => true, /a/, { mag: 1 }, ["a"], true, 0, Symbol("a")]) {
    assert.throws(() => client.subscribe("t", { filter }), refusal(/filter must be of type string.*CEL/));
    assert.throws(() => client.view("t", { filter }), refusal(/filter must be of type string/));
  }
  for (const [options, message] of [
    [() => {}, /options must be of type object, not function/],
    [new Map([["filter", "false"]]), /not Map/],
    [{ group: () => "g" }, /group must be/],
    [{ raw: "false" }, /raw must be/],
    [{ onGap: "log" }, /onGap must be/],
    [{ signal: new AbortController() }, /signal must be/],
    [{ toString: 1 }, /Unknown option toString/],
    [{ from: () => "earliest" }, /from must be/],
    [{ from: new Date() }, /not Date/],
    [{ from: { last: NaN } }, /from.last must be of type number, not NaN/],
    [{ from: { offsets: new Map([[0, 5]]) } }, /from.offsets must be/],
    [{ from: { offsets: {}, time: 1 } }, /Unknown option from.time/],
  ]) {
    assert.throws(() => client.subscribe("t", options), refusal(message));
  }
  assert.throws(() => client.subscribe({ topic: "t" }), refusal(/topic must be/));
  assert.throws(() => openClient(t, server.url, { token: "eyJ" }), refusal(/token must be of type function/));
  await assert.rejects(client.get("t", "k", { raw: () => true }), refusal(/raw must be/));
  await assert.rejects(client.produce("t", {}, { idempotencyKey: () => "k" }), refusal(/idempotencyKey must be/));
});

test("a record's field that JSON would drop is refused, and is not sent as a tombstone", async (t) => {
  const client = openClient(t, (await openScriptedServer(t)).url);

  for (const record of [{ value: () => 1 }, { value: Promise.resolve(1) }, { partition: NaN }, Promise.resolve({})]) {
    await assert.rejects(client.produce("t", record), refusal(/cannot be/));
  }
});

test("null and undefined stand for an option that is left out", async (t) => {
  const server = await openScriptedServer(t);
  openClient(t, server.url, { token: undefined }).subscribe("t", { from: null, filter: undefined, group: null });

  assert.equal((await server.next("subscribe")).topic, "t");
});
