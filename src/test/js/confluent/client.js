// Confluent's client, kept to the test's own nodes. Its package has cloud providers' libraries, which can ask metadata
// services for credentials.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { Socket } from "node:net";

const require = createRequire(import.meta.url);
const nodes = [];
const strays = [];

// Node.js's clients all connect here, before a name is resolved.
const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...given) {
  const [{ host, port }] = given.flat();
  if (host === "127.0.0.1" && nodes.some((node) => node.port === Number(port))) return connect.apply(this, given);
  strays.push(`${host}:${port}`);
  throw new Error(`${host}:${port} is not one of the test's nodes`);
};

/** Lets this process connect to the node. */
export function allow(node) {
  nodes.push(node);
  return node;
}

export function assertNoStrayConnections() {
  assert.deepEqual(strays, []);
}

// The package's index would also load the drivers of key management services.
const part = (path) => require(`@confluentinc/schemaregistry/dist/${path}.js`);
export const { AvroSerializer, AvroDeserializer } = part("serde/avro");
export const { JsonSerializer, JsonDeserializer } = part("serde/json");
export const { ProtobufSerializer, ProtobufDeserializer } = part("serde/protobuf");
export const { SerdeType } = part("serde/serde");
export const protobuf = { ...require("@bufbuild/protobuf"), ...require("@bufbuild/protobuf/wkt") };
const { SchemaRegistryClient } = part("schemaregistry-client");

/** A client with empty caches, which tries the nodes in this order. */
export function registryClient(through, settings) {
  return new SchemaRegistryClient({
    baseURLs: through.map((node) => node.url),
    createAxiosDefaults: { proxy: false, timeout: 60_000 },
    retriesWaitMs: 10,
    ...settings,
  });
}
