package dev.millrace.cli.consume;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.client.internal.view.RetryingCaller;
import dev.millrace.json.DecodedPayload;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.record.SchemaFraming;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Base64;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Has the broker decode keys and values, since a reader may not be allowed their schemas' text. It
 * connects when it first meets a payload that is framed as having a schema.
 */
final class RemoteDecoder implements AutoCloseable {
  private static final int REQUEST_BYTES = 256 << 10;
  private static final int BYTES_AROUND_PAYLOAD = 48;

  /** A broker closes the connection on a request of over 8 MiB, and this goes in base64. */
  private static final int MAX_PAYLOAD_BYTES = 5 << 20;

  private final ServerOptions server;
  private final String topic;
  private final OutputOptions output;
  private final boolean decodesKeys;
  private final boolean waitsForBrokers;
  private final IdentityHashMap<byte[], DecodedPayload> decoded = new IdentityHashMap<>();
  private @Nullable RetryingCaller caller;
  private boolean hasRegistry;

  RemoteDecoder(
      ServerOptions server,
      String topic,
      OutputOptions output,
      boolean decodesKeys,
      boolean waitsForBrokers) {
    this.server = server;
    this.topic = topic;
    this.output = output;
    this.decodesKeys = decodesKeys;
    this.waitsForBrokers = waitsForBrokers;
  }

  /** What its schema makes of a key or a value of the records that were decoded last. */
  @Nullable DecodedPayload find(byte @Nullable [] payload) {
    return decoded.isEmpty() ? null : decoded.get(payload);
  }

  /** Decodes the record at {@code from} and some that follow. Returns the index after the last. */
  int decode(List<FetchedRecord> records, int from) {
    decoded.clear();
    List<byte[]> payloads = new ArrayList<>();
    List<FetchedRecord> owners = new ArrayList<>();
    int end = from;
    for (long bytes = 0; end < records.size() && bytes < REQUEST_BYTES; end++) {
      FetchedRecord record = records.get(end);
      for (int part = decodesKeys ? 0 : 1; part < 2; part++) {
        byte[] payload = part == 0 ? record.contents().key() : record.contents().value();
        if (payload != null && SchemaFraming.idOf(payload) != SchemaFraming.NO_ID) {
          payloads.add(payload);
          owners.add(record);
          bytes += BYTES_AROUND_PAYLOAD + payload.length;
        }
      }
    }
    // Where no schema was ever registered, bytes that only look framed are not worth sending.
    if (!payloads.isEmpty() && !hasRegistry) {
      hasRegistry = call(new JsonArray()).getBoolean("hasRegistry");
      if (!hasRegistry) {
        return records.size();
      }
    }
    for (int at = 0; at < payloads.size(); ) {
      at += decodeSome(payloads.subList(at, payloads.size()), owners.subList(at, owners.size()));
    }
    return end;
  }

  @Override
  public void close() {
    if (caller != null) {
      caller.close();
    }
  }

  private int decodeSome(List<byte[]> payloads, List<FetchedRecord> owners) {
    var request = new JsonArray();
    long bytes = 0;
    for (int at = 0; at < payloads.size(); at++) {
      bytes += payloads.get(at).length;
      if (bytes > MAX_PAYLOAD_BYTES) {
        break;
      }
      request.add(
          new JsonObject()
              .put("partition", owners.get(at).partition())
              .put("offset", owners.get(at).offset())
              .put("base64", Base64.getEncoder().encodeToString(payloads.get(at))));
    }
    if (request.isEmpty()) {
      decoded.put(
          payloads.get(0),
          DecodedPayload.failed("The command line decodes up to 5 MiB; read it over HTTP"));
      return 1;
    }
    JsonArray answers = call(request).getJsonArray("payloads");
    for (int at = 0; at < answers.size(); at++) {
      JsonObject answer = answers.getJsonObject(at);
      String json = answer.getString("json");
      decoded.put(
          payloads.get(at),
          new DecodedPayload(
              answer.getInteger("id", 0),
              answer.getString("type"),
              answer.getString("message"),
              json == null ? null : json.getBytes(UTF_8),
              answer.getString("error"),
              answer.getBoolean("ambiguous", false)));
    }
    return answers.size();
  }

  private JsonObject call(JsonArray payloads) {
    if (caller == null) {
      caller = new RetryingCaller(new Connector(server.options()));
    }
    var request =
        new JsonObject()
            .put("topic", topic)
            .put("exact", output.isJson())
            .put("payloads", payloads);
    for (boolean isFirst = true; ; isFirst = false) {
      try {
        return caller.call(ApiType.DECODE_PAYLOADS.key(), request);
      } catch (MillraceException failure) {
        if (!waitsForBrokers || !failure.isRetryable() || Thread.currentThread().isInterrupted()) {
          throw failure;
        }
        if (isFirst) {
          output.terminal().flush();
          output.terminal().note("Waiting to have records decoded: " + failure.getMessage());
        }
      }
    }
  }
}
