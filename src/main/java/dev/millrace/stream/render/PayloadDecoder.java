package dev.millrace.stream.render;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.schema.SchemaDirectory;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.JsonValue;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.record.SchemaFraming;
import dev.millrace.record.SchemaIds;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decodes keys and values that a client has fetched as bytes. Made-up bytes would show a schema's
 * fields, so it uses only the schemas that the topic's records name, or its own subjects have.
 */
public record PayloadDecoder(Broker broker) {
  private static final int MAX_JSON_BYTES = 4 << 20;

  /** A key or a value, and where its record is. */
  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  public record Fetched(int partition, long offset, byte[] bytes) {}

  /**
   * Gives one for each payload, or fewer if they are large, but at least the first.
   *
   * @param findsAmbiguous whether to mark those that their JSON would not encode to
   */
  public Future<List<DecodedPayload>> decode(
      Principal principal, Topic topic, List<Fetched> payloads, boolean findsAmbiguous) {
    broker.authorizer().require(principal, Operation.READ, topic.id());
    Map<Integer, Fetched> lastById = new HashMap<>();
    payloads.forEach(each -> lastById.put(SchemaFraming.idOf(each.bytes()), each));
    lastById.remove(SchemaFraming.NO_ID);
    Set<Integer> allowed = new HashSet<>();
    return broker
        .schemas()
        .resolver()
        .resolve(lastById.keySet())
        .compose(
            schemas ->
                Futures.forEach(
                        lastById.entrySet(),
                        each ->
                            allowed.contains(each.getKey()) || !schemas.has(each.getKey())
                                ? Future.succeededFuture()
                                : idsAllowedBy(topic, each.getValue()).onSuccess(allowed::addAll))
                    .compose(
                        unused ->
                            broker
                                .loop()
                                .computeWorkers()
                                .run(() -> decodeAll(payloads, schemas, allowed, findsAmbiguous))));
  }

  private Future<Set<Integer>> idsAllowedBy(Topic topic, Fetched payload) {
    int id = SchemaFraming.idOf(payload.bytes());
    if (!broker.authorizer().isEnabled()) {
      return Future.succeededFuture(Set.of(id));
    }
    return idsAt(topic.partition(payload.partition()), payload.offset())
        .compose(ids -> ids.contains(id) ? Future.succeededFuture(ids) : ifInSubjects(topic, id));
  }

  /** Those of the batch at the offset. */
  private Future<Set<Integer>> idsAt(PartitionId partition, long offset) {
    return broker
        .reads()
        .read(Principal.NODE, new Read(partition, PartitionRequest.ANY_EPOCH, offset, 1, true))
        .compose(
            result ->
                broker
                    .loop()
                    .computeWorkers()
                    .run(
                        () -> {
                          var ids = new SchemaIds();
                          FetchedBatches.copyOf(partition, offset, result)
                              .batches()
                              .forEach(ids::add);
                          return ids.toSet();
                        }))
        .recover(
            failure ->
                BrokerException.of(failure).code() == ErrorCode.OFFSET_OUT_OF_RANGE
                    ? Future.succeededFuture(Set.of())
                    : Future.failedFuture(failure));
  }

  /** For a record that was deleted since it was fetched. */
  private Future<Set<Integer>> ifInSubjects(Topic topic, int id) {
    Set<Integer> ids = new HashSet<>();
    SchemaDirectory directory = broker.schemas().resolver().directory();
    return Futures.forEach(
            List.of("-key", "-value"),
            suffix ->
                directory.hasVersionWith(topic.name() + suffix, id).map(has -> has && ids.add(id)))
        .map(ids);
  }

  private static List<DecodedPayload> decodeAll(
      List<Fetched> payloads, SchemaSet schemas, Set<Integer> allowed, boolean findsAmbiguous) {
    List<DecodedPayload> all = new ArrayList<>();
    long jsonBytes = 0;
    for (int at = 0; at < payloads.size() && jsonBytes < MAX_JSON_BYTES; at++) {
      byte[] bytes = payloads.get(at).bytes();
      int id = SchemaFraming.idOf(bytes);
      DecodedPayload decoded =
          schemas.has(id) && !allowed.contains(id)
              ? DecodedPayload.failed(
                  "The topic has no record with schema " + id + " there any more")
              : requireNonNullElse(schemas.decode(bytes), DecodedPayload.LEFT_ENCODED);
      byte[] json = decoded.json();
      if (json != null) {
        jsonBytes += json.length;
        if (findsAmbiguous && !Arrays.equals(bytes, encodeAgain(schemas, decoded, json))) {
          decoded = new DecodedPayload(id, decoded.type(), decoded.message(), json, null, true);
        }
      }
      all.add(decoded);
    }
    return all;
  }

  private static byte @Nullable [] encodeAgain(
      SchemaSet schemas, DecodedPayload decoded, byte[] json) {
    ParsedSchema schema = requireNonNull(schemas.schemas().get(decoded.schemaId()));
    try {
      return SchemaFraming.frame(
          decoded.schemaId(), schema.encode(JsonValue.parse(json, "value"), decoded.message()));
    } catch (BrokerException refused) {
      return null;
    }
  }
}
