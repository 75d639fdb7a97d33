// An order in each format. Version 2 adds `note`, and version 3 makes `count` a string, which is incompatible.
import * as confluent from "./client.js";

const { SerdeType, protobuf } = confluent;
const DUE = "2026-01-31T13:45:00Z";

/** The order as the broker shows it and takes it. */
export function order(version, count) {
  return { item: "Räksmörgås 😀", count, size: "LARGE", due: DUE, tags: ["a", "b"], ...(version > 1 && { note: "n" }) };
}

/** Writes as a program that registers its schema, and then names it by its id. */
function writerOfText(Serializer, schemaType, schemaOf, toNative) {
  return async (client, topic, version, value) => {
    const id = await client.register(`${topic}-value`, { schemaType, schema: JSON.stringify(schemaOf(version)) });
    const serializer = new Serializer(client, SerdeType.VALUE, { useSchemaId: id, validate: true });
    return serializer.serialize(topic, toNative(value));
  };
}

const avroSchema = (version) => ({
  type: "record",
  name: "Order",
  namespace: "shop",
  fields: [
    { name: "item", type: "string" },
    { name: "count", type: version < 3 ? "int" : "string" },
    { name: "size", type: { type: "enum", name: "Size", symbols: ["SMALL", "LARGE"] } },
    { name: "due", type: { type: "long", logicalType: "timestamp-millis" } },
    { name: "tags", type: { type: "array", items: "string" } },
    ...(version > 1 ? [{ name: "note", type: ["null", "string"], default: null }] : []),
  ],
});

const jsonSchema = (version) => ({
  type: "object",
  additionalProperties: false,
  required: ["item", "count"],
  properties: {
    item: { type: "string" },
    count: { type: version < 3 ? "integer" : "string" },
    size: { enum: ["SMALL", "LARGE"] },
    due: { type: "string" },
    tags: { type: "array", items: { type: "string" } },
    ...(version > 1 && { note: { type: "string" } }),
  },
});

/** What generated code holds. The order is the file's second message, and its enum is in a file of its own. */
function protobufTypes(version) {
  const file = (json) => protobuf.fromJson(protobuf.FileDescriptorProtoSchema, { syntax: "proto3", ...json });
  const label = "LABEL_OPTIONAL";
  const field = (name, number, type, more) => ({ name, number, type, label, jsonName: name, ...more });
  const value = ["SMALL", "LARGE"].map((name, number) => ({ name, number }));
  const imports = {
    "shop/size.proto": file({ name: "shop/size.proto", package: "shop", enumType: [{ name: "Size", value }] }),
    "google/protobuf/timestamp.proto": protobuf.file_google_protobuf_timestamp,
  };
  const fields = [
    field("item", 1, "TYPE_STRING"),
    field("count", 2, version < 3 ? "TYPE_INT32" : "TYPE_STRING"),
    field("size", 3, "TYPE_ENUM", { typeName: ".shop.Size" }),
    field("due", 4, "TYPE_MESSAGE", { typeName: ".google.protobuf.Timestamp" }),
    field("tags", 5, "TYPE_STRING", { label: "LABEL_REPEATED" }),
    ...(version > 1 ? [field("note", 6, "TYPE_STRING")] : []),
  ];
  const messageType = [{ name: "Receipt" }, { name: "Order", field: fields }];
  const main = file({ name: "shop/order.proto", package: "shop", dependency: Object.keys(imports), messageType });
  return protobuf.createFileRegistry(main, (name) => imports[name]);
}

/** `write` gives the client's bytes for an order, and `read` the order that the client finds in bytes. */
export const FORMATS = [
  {
    type: "AVRO",
    write: writerOfText(confluent.AvroSerializer, "AVRO", avroSchema, (it) => ({ ...it, due: Date.parse(it.due) })),
    async read(client, topic, bytes) {
      const found = await new confluent.AvroDeserializer(client, SerdeType.VALUE, {}).deserialize(topic, bytes);
      return { ...found, due: new Date(found.due).toISOString().replace(".000", "") };
    },
  },
  {
    type: "JSON",
    write: writerOfText(confluent.JsonSerializer, "JSON", jsonSchema, (it) => it),
    read: (client, topic, bytes) =>
      new confluent.JsonDeserializer(client, SerdeType.VALUE, { validate: true }).deserialize(topic, bytes),
  },
  {
    type: "PROTOBUF",
    message: "shop.Order",
    write(client, topic, version, value) {
      const registry = protobufTypes(version);
      const settings = { autoRegisterSchemas: true, registry };
      const message = protobuf.fromJson(registry.getMessage("shop.Order"), value);
      return new confluent.ProtobufSerializer(client, SerdeType.VALUE, settings).serialize(topic, message);
    },
    async read(client, topic, bytes) {
      const found = await new confluent.ProtobufDeserializer(client, SerdeType.VALUE, {}).deserialize(topic, bytes);
      return protobuf.toJson(protobufTypes("note" in found ? 2 : 1).getMessage(found.$typeName), found);
    },
  },
];
