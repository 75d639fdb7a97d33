import assert from "node:assert/strict";
import { test } from "node:test";
import { canonicalJson } from "../../main/resources/web/client/json-text.js";
import { useBroker } from "./support/broker.js";
import { openClient, take } from "./support/clients.js";
import { avroRecord, register } from "./support/schemas.js";
import { holds } from "./support/views.js";

const broker = useBroker();

async function keyedBy(schema) {
  const topic = await broker.createTopic();
  return { topic, keySchema: { id: await register(broker, `${topic}-key`, schema) } };
}

test("produce has a key and a value encoded, and what was read can be produced again", async (t) => {
  const { topic, keySchema } = await keyedBy('"int"');
  const id = await register(broker, `${topic}-value`, avroRecord("Order", ["item", "string"]));
  const [client, schema] = [openClient(t, broker.url), { subject: `${topic}-value` }];
  await client.produce(topic, { key: 0, keySchema, value: { item: "rye" }, schema });
  await assert.rejects(client.produce(topic, { value: { item: [] }, schema }), /item/);
  const read = await client.get(topic, 0);
  assert.deepEqual([read.key, read.value, read.schema], [0, { item: "rye" }, { id, type: "AVRO" }]);
  await client.produce(topic, read);
  const [first, second] = await take(client.subscribe(topic, { from: "earliest", raw: true }), 2);
  assert.deepEqual([...Buffer.from(first.base64, "base64")], [0, 0, 0, 0, id, 6, ...Buffer.from("rye")]);
  assert.deepEqual([second.keyBase64, second.base64], [first.keyBase64, first.base64]);
});

test("a view and a lookup take an object as a key, with its fields in any order", async (t) => {
  const { topic, keySchema } = await keyedBy(avroRecord("Key", ["shop", "string"], ["id", "int"]));
  const client = openClient(t, broker.url);
  const keys = [{ shop: 'a",}', id: 1 }, { shop: "b", id: 2 }];
  await client.produce(topic, [...keys, keys[1]].map((key, value) => ({ key, keySchema, value })));
  const view = client.view(topic, { filter: "value < 9" });
  await holds(view, { '{"id":1,"shop":"a\\",}"}': 0, '{"id":2,"shop":"b"}': 2 });
  for (const [name, record] of view) {
    for (const key of [name, record.key, record.keyId]) {
      assert.equal(view.get(key), record);
      assert.equal((await client.get(topic, key)).id, record.id);
    }
  }
  await client.produce(topic, [{ key: keys[0], keySchema }, { key: keys[1], keySchema, value: 9 }]);
  await holds(view, {});
});

test("keys that JavaScript rounds to one number stay apart, also in a cursor", async (t) => {
  const { topic, keySchema } = await keyedBy('"long"');
  const client = openClient(t, broker.url);
  const keys = ["9007199254740992", "9007199254740993"];
  await client.produce(topic, keys.map((key, value) => ({ key, keySchema, value })));
  const view = client.view(topic);
  await holds(view, { [keys[0]]: 0, [keys[1]]: 1 });
  assert.deepEqual([view.get(BigInt(keys[1])).value, (await client.get(topic, BigInt(keys[1]))).value], [1, 1]);

  const snapshot = client.subscribe(topic, { from: "snapshot" });
  const held = await take(snapshot, 2);
  // Under another filter the broker starts anew, and the client retracts what the cursor lists.
  const from = JSON.parse(JSON.stringify(snapshot.cursor));
  const retractions = await take(client.subscribe(topic, { from, filter: "value > 5" }), 2);
  const keyOf = (record) => [record.key, record.keyId, record.keySchema];
  assert.deepEqual(retractions.map(keyOf), held.map(keyOf));
  assert.notEqual(held[0].keyId, held[1].keyId);
});

test("a key that is written with and without a schema is one row, until both are deleted", async (t) => {
  const { topic, keySchema } = await keyedBy('"string"');
  const client = openClient(t, broker.url);
  const view = client.view(topic);
  const now = Date.now();
  await client.produce(topic, { key: "a", keySchema, value: "newer", timestamp: now });
  await client.produce(topic, [{ key: "a", value: "older", timestamp: now - 1 }, { key: "z", value: 0 }]);
  await holds(view, { a: "newer", z: 0 });
  assert.equal((await client.get(topic, "a")).value, "newer");
  await client.produce(topic, { key: "a", keySchema });
  await holds(view, { a: "older", z: 0 });
  await client.produce(topic, { key: "a" });
  await holds(view, { z: 0 });
});

test("a key's JSON is put in order at every depth, and keeps its numbers", () => {
  const json = '{"b": [1.50, {"z":{}, "a":[]}, ":"], "10":"\\u0041", "9":null}';
  assert.equal(canonicalJson(json), '{"10":"A","9":null,"b":[1.50,{"a":[],"z":{}},":"]}');
});
