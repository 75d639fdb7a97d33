package dev.millrace.kafka.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Broker;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.json.SchemaChoiceJson;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.record.ProduceRecord;
import dev.millrace.security.Resource;
import dev.millrace.stream.render.PayloadDecoder;
import dev.millrace.stream.render.PayloadDecoder.Fetched;
import io.vertx.core.Future;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call of DecodePayloads or EncodeRecords. JSON travels as text, so that it keeps its bytes.
 */
record PayloadApis(Broker broker, Principal principal, JsonFields request) {
  Future<JsonWriter> decode() {
    request.allow("topic", "payloads", "exact");
    List<Fetched> payloads =
        request.require("payloads").items().stream().map(PayloadApis::readFetched).toList();
    boolean isExact = request.find("exact").map(JsonValue::bool).orElse(false);
    var json =
        new JsonWriter()
            .beginObject()
            .field("hasRegistry", broker.schemas().resolver().directory().isInUse());
    return broker
        .topics()
        .require(principal, request.require("topic").string())
        .compose(topic -> new PayloadDecoder(broker).decode(principal, topic, payloads, isExact))
        .map(all -> json.objects("payloads", all, each -> write(json, each)).endObject());
  }

  Future<JsonWriter> encode() {
    request.allow("topic", "records", "rows");
    broker
        .authorizer()
        .require(principal, Operation.WRITE, Resource.topic(request.require("topic").string()));
    List<ProduceRecord> records =
        request.require("records").items().stream().map(PayloadApis::readRecord).toList();
    var json = new JsonWriter().beginObject();
    return broker
        .schemas()
        .encoder()
        .encode(principal, records, request.find("rows").map(JsonValue::bool).orElse(false))
        .map(
            all ->
                json.objects(
                        "records",
                        all,
                        each ->
                            json.field("key", base64(each.key()))
                                .field("value", base64(each.value())))
                    .endObject());
  }

  private static Fetched readFetched(JsonValue given) {
    JsonFields fields = given.fields().allow("partition", "offset", "base64");
    return new Fetched(
        (int) fields.require("partition").wholeNumber(0, Integer.MAX_VALUE),
        fields.require("offset").wholeNumber(0, Long.MAX_VALUE),
        RecordJson.decodeBase64(fields.require("base64")));
  }

  private static void write(JsonWriter json, DecodedPayload decoded) {
    byte[] text = decoded.json();
    if (text == null) {
      json.field("error", decoded.error());
      return;
    }
    json.field("id", decoded.schemaId()).field("type", decoded.type()).name("json").string(text);
    if (decoded.message() != null) {
      json.field("message", decoded.message());
    }
    if (decoded.isAmbiguous()) {
      json.field("ambiguous", true);
    }
  }

  private static ProduceRecord readRecord(JsonValue given) {
    JsonFields fields = given.fields().allow("key", "keySchema", "value", "schema");
    return new ProduceRecord(
        null,
        null,
        fields.find("key").map(it -> it.string().getBytes(UTF_8)).orElse(null),
        fields.find("value").map(it -> it.string().getBytes(UTF_8)).orElse(null),
        List.of(),
        fields.find("keySchema").map(SchemaChoiceJson::read).orElse(null),
        fields.find("schema").map(SchemaChoiceJson::read).orElse(null));
  }

  private static @Nullable String base64(byte @Nullable [] bytes) {
    return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
  }
}
