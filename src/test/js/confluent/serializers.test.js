// Confluent's Node.js client against the registry. Its serializers' bytes travel over HTTP, as base64.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Broker, startCluster } from "../support/broker.js";
import { until } from "../support/waiting.js";
import { allow, assertNoStrayConnections, AvroSerializer, registryClient, SerdeType } from "./client.js";
import { FORMATS, order } from "./formats.js";

const REGISTRY = "__millrace_schemas";
const PATIENCE_MS = 120_000;

after(assertNoStrayConnections);

const topicOf = (format) => format.type.toLowerCase();

async function logOf(node, topic) {
  return (await node.http("GET", `/v1/topics/${topic}`)).logs[0];
}

/** Writes an order of this version by the client, and one by the broker. Gives what readers must find. */
async function writeBothWays(format, client, node, version) {
  const [topic, { type, message }] = [topicOf(format), format];
  const [byClient, byBroker] = [order(version, 10 * version), order(version, 10 * version + 1)];
  const bytes = await format.write(client, topic, version, byClient);
  await node.write(topic, [
    { base64: bytes.toString("base64") },
    { value: byBroker, schema: { subject: `${topic}-value`, message } },
  ]);
  const schema = { id: bytes.readInt32BE(1), type, ...(message && { message }) };
  return [byClient, byBroker].map((value) => ({ value, schema }));
}

async function checkRecords(format, client, node, expected) {
  const topic = topicOf(format);
  const read = async (query) => (await node.http("GET", `/v1/topics/${topic}/records?${query}`)).records;
  const shown = (records) => records.map(({ value, schema }) => ({ value, schema }));
  assert.deepEqual(shown(await read("")), expected);
  const filter = "value.count > 10 && value.size == 'LARGE'";
  assert.deepEqual(shown(await read(new URLSearchParams({ filter }))), expected.slice(1));
  const found = [];
  for (const { base64 } of await read("raw=true")) {
    found.push(await format.read(client, topic, Buffer.from(base64, "base64")));
  }
  assert.deepEqual(found, expected.map(({ value }) => value));
}

test("Confluent's client, on three nodes of which the registry's leader is killed", async (t) => {
  const nodes = await startCluster(t, 3, (settings) => allow(new Broker(settings)));
  const written = new Map();
  for (const [index, format] of FORMATS.entries()) {
    await t.test(`${format.type}: version 1`, async () => {
      await nodes[0].createTopic({ name: topicOf(format) });
      written.set(format, await writeBothWays(format, registryClient([nodes[index]]), nodes[index], 1));
    });
  }

  const { leader } = await logOf(nodes[0], REGISTRY);
  const killed = nodes[leader - 1];
  const living = nodes.filter((node) => node !== killed);
  await killed.kill();
  for (const node of living) {
    for (const topic of [REGISTRY, ...FORMATS.map(topicOf)]) {
      const isLed = async () => ![null, leader].includes((await logOf(node, topic)).leader);
      await until(`${topic} has a leader again`, isLed, PATIENCE_MS);
    }
  }

  for (const format of FORMATS) {
    await t.test(`${format.type}: version 2 is added, 3 is refused, and all records are read`, async () => {
      const [topic, client] = [topicOf(format), registryClient([killed, ...living])];
      written.get(format).push(...(await writeBothWays(format, client, living[0], 2)));
      await assert.rejects(format.write(client, topic, 3, order(3, "30")), { status: 409, message: /count/ });
      assert.deepEqual(await client.getAllVersions(`${topic}-value`), [1, 2]);
      for (const node of living) await checkRecords(format, registryClient([node]), node, written.get(format));
    });
  }

  await t.test("no id was given twice", () => {
    const ids = [...written.values()].flat().map(({ schema }) => schema.id);
    assert.equal(new Set(ids).size, 2 * FORMATS.length);
  });

  await t.test("a serializer registers the schema that it infers, for a key", async () => {
    const serializer = new AvroSerializer(registryClient(living), SerdeType.KEY, { autoRegisterSchemas: true });
    const topic = await living[0].createTopic({ name: "keyed" });
    const key = await serializer.serialize(topic, { id: 7 });
    await living[0].write(topic, [{ keyBase64: key.toString("base64"), value: 1 }]);
    assert.deepEqual((await living[1].http("GET", `/v1/topics/${topic}/records`)).records[0].key, { id: 7 });
  });

  await t.test("the client's other calls", async () => {
    const client = registryClient(living);
    const subject = "other/subject";
    const info = (type, stage) => ({ schema: `"${type}"`, metadata: { properties: { stage } } });
    const id = await client.register(subject, info("int", "live"));
    await client.register(subject, info("long", "trial"));
    client.clearCaches();
    assert.equal(await client.getId(subject, info("int", "live")), id);
    assert.equal(await client.getVersion(subject, info("long", "trial")), 2);
    assert.equal((await client.getSchemaMetadata(subject, 1)).id, id);
    assert.equal((await client.getLatestSchemaMetadata(subject)).version, 2);
    assert.equal((await client.getLatestWithMetadata(subject, { stage: "live" })).id, id);
    await assert.rejects(client.getLatestWithMetadata(subject, { stage: "none" }), { status: 404, errorCode: 40403 });
    assert.ok((await client.getAllSubjects()).includes(subject));
    assert.equal(await client.testSubjectCompatibility(subject, { schema: '"string"' }), false);
    assert.equal(await client.testCompatibility(subject, 1, { schema: '"double"' }), true);
    assert.equal(await client.getDefaultCompatibility(), "BACKWARD");
    assert.equal(await client.updateCompatibility(subject, "FULL"), "FULL");
    assert.equal(await client.getCompatibility(subject), "FULL");
    assert.equal(await client.deleteSubjectVersion(subject, 2), 2);
    assert.deepEqual(await client.deleteSubject(subject), [1]);
    client.clearCaches();
    await assert.rejects(client.getLatestSchemaMetadata(subject), { status: 404, errorCode: 40401 });
  });
});
