package dev.millrace.cli.produce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.input.InvalidInputException;
import dev.millrace.cli.input.RecordSource.InputRecord;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.client.internal.view.RetryingCaller;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.SchemaChoice;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Passes records on in order, after the broker has encoded those that have a schema. It gathers
 * them until {@link #flush}, and connects when it meets the first.
 */
final class RemoteEncoder implements AutoCloseable {
  private static final int REQUEST_BYTES = 256 << 10;
  private static final int BYTES_AROUND_RECORD = 64;

  /** A broker closes the connection on a request of over 8 MiB. */
  private static final int MAX_REQUEST_BYTES = (8 << 20) - 1024;

  private final ServerOptions server;
  private final String topic;
  private final @Nullable SchemaChoice keySchema;
  private final @Nullable SchemaChoice valueSchema;
  private final boolean areRows;
  private final Predicate<InputRecord> next;
  private List<InputRecord> waiting = new ArrayList<>();
  private long waitingBytes;
  private boolean isWanted = true;
  private @Nullable RetryingCaller caller;

  /** {@code next} gets each record as it is to be stored, and returns whether it wants more. */
  RemoteEncoder(
      ServerOptions server,
      String topic,
      SchemaOptions schemas,
      boolean areRows,
      Predicate<InputRecord> next) {
    this.server = server;
    this.topic = topic;
    keySchema = schemas.forKeys();
    valueSchema = schemas.forValues();
    this.areRows = areRows;
    this.next = next;
  }

  /** False once no more are wanted. */
  boolean add(InputRecord input) {
    ProduceRecord record = input.record();
    if (waiting.isEmpty() && keySchemaOf(record) == null && valueSchemaOf(record) == null) {
      isWanted = isWanted && next.test(input);
      return isWanted;
    }
    waiting.add(input);
    waitingBytes += BYTES_AROUND_RECORD + length(record.key()) + length(record.value());
    for (Header header : record.headers()) {
      waitingBytes += BYTES_AROUND_RECORD + header.name().length() + length(header.value());
    }
    if (waitingBytes >= REQUEST_BYTES) {
      flush();
    }
    return isWanted;
  }

  /** Throws {@link InvalidInputException} at a record that does not fit, after those before it. */
  void flush() {
    if (!waiting.isEmpty()) {
      List<InputRecord> records = waiting;
      waiting = new ArrayList<>();
      waitingBytes = 0;
      encode(records);
    }
  }

  @Override
  public void close() {
    if (caller != null) {
      caller.close();
    }
  }

  private void encode(List<InputRecord> records) {
    if (!isWanted) {
      return;
    }
    JsonArray encoded;
    try {
      encoded = call(records);
    } catch (MillraceException refusal) {
      if (refusal.isRetryable() || refusal.code() == MillraceException.Code.UNAUTHORIZED) {
        throw refusal;
      }
      if (records.size() == 1) {
        throw new InvalidInputException(
            records.get(0).line(), String.valueOf(refusal.getMessage()).replace("records[0].", ""));
      }
      // The broker refuses all or none, so halving finds the first at fault.
      encode(records.subList(0, records.size() / 2));
      encode(records.subList(records.size() / 2, records.size()));
      return;
    }
    for (int at = 0; at < records.size() && isWanted; at++) {
      ProduceRecord given = records.get(at).record();
      JsonObject answer = encoded.getJsonObject(at);
      var record =
          new ProduceRecord(
              given.partition(),
              given.timestamp(),
              bytes(answer, "key", given.key()),
              bytes(answer, "value", given.value()),
              given.headers());
      isWanted = next.test(new InputRecord(records.get(at).line(), record));
    }
  }

  private JsonArray call(List<InputRecord> records) {
    var items = new JsonArray();
    for (InputRecord input : records) {
      ProduceRecord record = input.record();
      var item = new JsonObject();
      put(item, "key", record.key(), "keySchema", keySchemaOf(record));
      put(item, "value", record.value(), "schema", valueSchemaOf(record));
      items.add(item);
    }
    var request = new JsonObject().put("topic", topic).put("rows", areRows).put("records", items);
    if (request.toBuffer().length() > MAX_REQUEST_BYTES) {
      throw new MillraceException(
          MillraceException.Code.TOO_LARGE,
          "a record with a schema can have at most 8 MiB of JSON");
    }
    if (caller == null) {
      caller = new RetryingCaller(new Connector(server.options()));
    }
    return caller.call(ApiType.ENCODE_RECORDS.key(), request).getJsonArray("records");
  }

  private @Nullable SchemaChoice keySchemaOf(ProduceRecord record) {
    return keySchema != null ? keySchema : record.keySchema();
  }

  private @Nullable SchemaChoice valueSchemaOf(ProduceRecord record) {
    return valueSchema != null ? valueSchema : record.valueSchema();
  }

  private void put(
      JsonObject item,
      String name,
      byte @Nullable [] payload,
      String schemaName,
      @Nullable SchemaChoice choice) {
    if (payload == null || choice == null) {
      return;
    }
    String text = new String(payload, UTF_8);
    var schema =
        new JsonObject()
            .put("id", choice.id())
            .put("subject", choice.subject())
            .put("version", choice.version())
            .put("message", choice.message())
            .put("original", choice.original());
    schema.getMap().values().removeIf(Objects::isNull);
    // A row's key is a cell's text, and not yet JSON.
    item.put(name, areRows && name.equals("key") ? Json.encode(text) : text)
        .put(schemaName, schema);
  }

  private static byte @Nullable [] bytes(JsonObject answer, String name, byte @Nullable [] given) {
    String base64 = answer.getString(name);
    return base64 == null ? given : Base64.getDecoder().decode(base64);
  }

  private static int length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
