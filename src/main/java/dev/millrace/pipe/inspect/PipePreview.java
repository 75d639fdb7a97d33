package dev.millrace.pipe.inspect;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.definition.PipeDefinitionParser;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.record.SchemaIds;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.render.DecodedRecord;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/**
 * Tries a pipe's filter and map on its source's newest records. They are read as the caller, and
 * nothing is written.
 */
public final class PipePreview {
  public static final int DEFAULT_RECORDS = 20;
  public static final int MAX_RECORDS = 100;
  private static final int MAX_RESPONSE_BYTES = 4 << 20;

  /** Each holds a few MiB. */
  private static final Semaphore RUNNING = new Semaphore(8);

  /**
   * {@code fields} are a definition's, by dotted name. With {@code raw}, payloads come as text or
   * bytes, never as JSON.
   */
  public record Request(Map<String, String> fields, int limit, boolean raw) {}

  private PipePreview() {}

  /** The JSON of {@code {"records":[...]}}, newest first. */
  public static Future<byte[]> run(Broker broker, Principal principal, Request request) {
    if (!RUNNING.tryAcquire()) {
      return Future.failedFuture(
          new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "Too many previews run; try again"));
    }
    return Futures.attempt(() -> readAndTry(broker, principal, request))
        .andThen(unused -> RUNNING.release());
  }

  private static Future<byte[]> readAndTry(Broker broker, Principal principal, Request request) {
    if (!request.fields().containsKey("from.topic")) {
      throw invalid("A preview needs from.topic: it cannot read a table");
    }
    PipeDefinition pipe = PipeDefinitionParser.forPreview(request.fields());
    Topic topic =
        broker
            .topics()
            .requireByName(
                principal, Operation.READ, ((PipeDefinition.TopicEnd) pipe.from()).topic());
    return new RecentRecords(broker, principal, request.limit())
        .find(topic)
        .compose(
            records -> {
              var ids = new SchemaIds();
              records.forEach(record -> ids.add(record.message()));
              return broker
                  .schemas()
                  .resolver()
                  .resolve(ids.toSet())
                  .compose(
                      schemas ->
                          broker
                              .loop()
                              .backgroundWorkers()
                              .run(() -> tryAll(pipe, records, schemas, request.raw())));
            });
  }

  private static byte[] tryAll(
      PipeDefinition pipe, List<PipeRecord> records, SchemaSet schemas, boolean raw) {
    RecordTransform transform;
    try {
      transform = RecordTransform.of(pipe, unused -> schemas);
    } catch (InvalidExpressionException e) {
      throw invalid(String.valueOf(e.getMessage()));
    }
    var json = new JsonWriter().beginObject().name("records").beginArray();
    for (int i = 0; i < records.size() && json.size() < MAX_RESPONSE_BYTES; i++) {
      writeOutcome(json.beginObject(), transform, records.get(i), raw);
      json.endObject();
    }
    return json.endArray().endObject().toBytes();
  }

  private static void writeOutcome(
      JsonWriter json, RecordTransform transform, PipeRecord record, boolean raw) {
    SchemaSet schemas = transform.schemas().apply(record.message());
    write(json.name("record"), record, schemas, raw);
    try {
      PipeRecord result = transform.apply(record);
      json.field("outcome", result == null ? "filtered" : "passed");
      if (result != null) {
        write(json.name("result"), result, schemas, raw);
      }
    } catch (RecordRejectedException rejected) {
      json.field("outcome", "failed").field("error", rejected.getMessage());
    }
  }

  private static void write(JsonWriter json, PipeRecord record, SchemaSet schemas, boolean raw) {
    byte[] text =
        new DecodedRecord(record.partition(), record.offset(), record.message(), schemas).json(raw);
    json.embed(text, 0, text.length);
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }
}
