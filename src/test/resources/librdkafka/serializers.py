"""Writes and reads three formats with Confluent's serializers, before and after a node is killed.

Takes the bootstrap servers and each node's URL. Waits for the end of its input after "Kill a node".
"""

import json
import signal
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path

import httpx
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

BOOTSTRAP, *URLS = sys.argv[1:]
KAFKA = {"bootstrap.servers": BOOTSTRAP, "log_level": 0}
AT = "2026-01-31T13:45:00.250Z"
BIG = 2**63 - 1


def new_registry():
    return SchemaRegistryClient({"url": ",".join(URLS), "max.retries": 8})


def same(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


class Avro:
    name, type = "avro", "AVRO"
    FIELDS = [
        {"name": "id", "type": "long"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 24, "scale": 2}},
    ]
    ADDED = {
        1: [],
        2: [{"name": "note", "type": ["null", "string"], "default": None}],
        3: [{"name": "note", "type": "int"}],
    }
    FIRST = {"id": BIG, "at": AT, "price": Decimal("184467440737095516.20")}
    UNSET = {"note": None}

    def text(self, version):
        return json.dumps({"type": "record", "name": "Order", "fields": self.FIELDS + self.ADDED[version]})

    def serializer(self, registry, version, settings):
        return AvroSerializer(registry, self.text(version), conf=settings)

    def deserializer(self, registry):
        return AvroDeserializer(registry, self.text(2))

    def native(self, value, version):
        return {**value, "at": datetime.fromisoformat(value["at"]).astimezone(timezone.utc)}


class Json:
    name, type = "json", "JSON"
    ADDED = {1: {}, 2: {"note": {"type": "string"}}, 3: {"note": {"type": "integer"}}}
    FIRST = {"id": BIG, "at": AT}
    UNSET = {}

    def text(self, version):
        fields = {"id": {"type": "integer"}, "at": {"type": "string"}, **self.ADDED[version]}
        return json.dumps({"title": "Order", "type": "object", "properties": fields, "additionalProperties": False})

    def serializer(self, registry, version, settings):
        return JSONSerializer(self.text(version), registry, conf=settings)

    def deserializer(self, registry):
        return JSONDeserializer(self.text(2), schema_registry_client=registry)

    def native(self, value, version):
        return value


class Protobuf:
    name, type = "protobuf", "PROTOBUF"
    LINE = """
        syntax = "proto3";
        package parts;
        import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { string unit = 5000; }
        message Line { uint32 count = 1 [(unit) = "kg"]; }
    """
    ORDER = """
        syntax = "proto3";
        package shop;
        import "google/protobuf/timestamp.proto";
        import "line.proto";
        message Other {}
        message Order {
          enum State { NEW = 0; PAID = 1; }
          int64 id = 1;
          google.protobuf.Timestamp at = 2;
          oneof payment { string card = 3; bytes token = 4; }
          map<string, parts.Line> order_lines = 5;
          State state = 6;
          optional double weight = 7 [(parts.unit) = "g"];
          %s
        }
    """
    ADDED = {1: "", 2: "string note = 8;", 3: "int32 note = 8;"}
    FIRST = {"id": BIG, "at": AT, "token": "/wA=", "order_lines": {"rye": {"count": 0}}, "state": "PAID"}
    UNSET = {}

    def __init__(self):
        self.classes = {version: self.compile(version) for version in self.ADDED}

    def compile(self, version):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "line.proto").write_text(self.LINE)
            Path(folder, "order.proto").write_text(self.ORDER % self.ADDED[version])
            protoc = Path(sys.executable).with_name("protoc")
            subprocess.run([protoc, "--include_imports", "-oall", "order.proto"], cwd=folder, check=True)
            files = descriptor_pb2.FileDescriptorSet.FromString(Path(folder, "all").read_bytes()).file
        pool = descriptor_pool.DescriptorPool()
        for file in files:
            pool.AddSerializedFile(file.SerializeToString())
        return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))

    def serializer(self, registry, version, settings):
        return ProtobufSerializer(self.classes[version], registry, settings)

    def deserializer(self, registry):
        return ProtobufDeserializer(self.classes[2], schema_registry_client=registry)

    def native(self, value, version):
        return json_format.ParseDict(value, self.classes[version]())


def context(form):
    return SerializationContext(form.name, MessageField.VALUE)


def write(form, client, version, value, settings=None):
    payload = form.serializer(client, version, settings)(form.native(value, version), context(form))
    errors = []
    producer.produce(form.name, payload, on_delivery=lambda error, _: errors.append(error))
    producer.flush(60)
    same(errors, [None])


def read(form, count):
    consumer = Consumer({**KAFKA, "group.id": "none", "enable.auto.commit": False})
    consumer.assign([TopicPartition(form.name, 0, OFFSET_BEGINNING)])
    messages = consumer.consume(count, 60)
    consumer.close()
    same([message.error() for message in messages], [None] * count)
    return [message.value() for message in messages]


def living_nodes():
    for url in URLS:
        try:
            httpx.get(url + "/schemas/types")
            yield url
        except httpx.TransportError:
            pass


def call(method, url, **arguments):
    while (answer := httpx.request(method, url, timeout=60, **arguments)).status_code == 503:
        time.sleep(0.2)
    assert answer.is_success, answer.text
    return json.loads(answer.text, parse_float=Decimal)


def evolve(form):
    subject = form.name + "-value"
    second = {**form.FIRST, "note": "é"}
    write(form, registry, 2, second)
    write(form, new_registry(), 1, form.FIRST, {"auto.register.schemas": False})
    write(form, new_registry(), 2, second, {"auto.register.schemas": False, "use.latest.version": True})
    try:
        write(form, registry, 3, {**form.FIRST, "note": 1})
        raise AssertionError("An incompatible schema was taken")
    except SchemaRegistryError as refusal:
        assert refusal.http_status_code == 409 and "note" in refusal.error_message, refusal
    same(registry.get_versions(subject), [1, 2])

    nodes = list(living_nodes())
    same(len(nodes), 2)
    choice = {"subject": subject, **({"message": "shop.Order"} if form.type == "PROTOBUF" else {})}
    body = json.dumps({"records": [{"value": second, "schema": choice}]}, default=str)
    path = f"/v1/topics/{form.name}/records"
    headers = {"Content-Type": "application/json", "Idempotency-Key": subject}
    call("POST", nodes[0] + path, content=body, headers=headers)

    versions = [1, 2, 1, 2, 2]
    values = [form.FIRST if version == 1 else second for version in versions]
    ids = [new_registry().get_version(subject, version).schema_id for version in versions]
    for url in nodes:
        records = call("GET", url + path)["records"]
        same([record.get("value") for record in records], values)
        same([(record["schema"]["id"], record["schema"]["type"]) for record in records], [(n, form.type) for n in ids])

    payloads = read(form, len(versions))
    expected = [form.native({**form.UNSET, **value}, 2) for value in values]
    # The first client has what it was told when it registered; the second has to ask.
    for client in registry, new_registry():
        deserialize = form.deserializer(client)
        same([deserialize(it, context(form)) for it in payloads], expected)
    print("Checked", form.name, flush=True)


def check_that_text_is_the_same_schema():
    line = new_registry().lookup_schema("line.proto", Schema(Protobuf.LINE, "PROTOBUF"))
    references = [SchemaReference("line.proto", "line.proto", line.version)]
    order = new_registry().lookup_schema("protobuf-value", Schema(Protobuf.ORDER % "", "PROTOBUF", references))
    same(order.version, 1)
    shown = new_registry().get_schema(order.schema_id).schema_str
    assert 'optional double weight = 7 [(parts.unit) = "g"];' in shown, shown


signal.alarm(240)
forms = [Avro(), Protobuf(), Json()]
registry = new_registry()
admin = AdminClient(KAFKA)
for created in admin.create_topics([NewTopic(form.name, 1, 3) for form in forms]).values():
    created.result()
producer = Producer({**KAFKA, "enable.idempotence": True})
for each in forms:
    write(each, registry, 1, each.FIRST)
check_that_text_is_the_same_schema()
print("Kill a node", flush=True)
sys.stdin.read()
for each in forms:
    evolve(each)
