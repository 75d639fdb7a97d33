package dev.millrace.broker.schema;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.json.JsonValue;
import dev.millrace.model.Principal;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.SchemaChoice;
import dev.millrace.record.SchemaFraming;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the JSON of records that choose a schema into that schema's bytes. */
public final class RecordEncoder {
  private final Loop loop;
  private final SchemaResolver resolver;
  private final SubjectRights rights;

  RecordEncoder(Loop loop, SchemaResolver resolver, SubjectRights rights) {
    this.loop = loop;
    this.resolver = resolver;
    this.rights = rights;
  }

  /** Complete at once if none chooses a schema. One that does not fit fails them all. */
  public Future<List<ProduceRecord>> encode(Principal principal, List<ProduceRecord> records) {
    Set<SchemaChoice> choices = new HashSet<>();
    for (ProduceRecord record : records) {
      if (record.keySchema() != null) {
        choices.add(record.keySchema());
      }
      if (record.valueSchema() != null) {
        choices.add(record.valueSchema());
      }
    }
    if (choices.isEmpty()) {
      return Future.succeededFuture(records);
    }
    Map<SchemaChoice, Integer> ids = new HashMap<>();
    return Futures.forEach(
            choices, choice -> idOf(principal, choice).onSuccess(id -> ids.put(choice, id)))
        .compose(unused -> resolver.resolve(Set.copyOf(ids.values())))
        .compose(schemas -> loop.computeWorkers().run(() -> encodeAll(records, ids, schemas)));
  }

  private Future<Integer> idOf(Principal principal, SchemaChoice choice) {
    if (choice.id() != null) {
      return Future.succeededFuture(choice.id());
    }
    String subject = requireNonNull(choice.subject());
    rights.requireRead(principal, subject);
    return resolver.directory().idOf(subject, requireNonNullElse(choice.version(), Subject.LATEST));
  }

  private static List<ProduceRecord> encodeAll(
      List<ProduceRecord> records, Map<SchemaChoice, Integer> ids, SchemaSet schemas) {
    List<ProduceRecord> encoded = new ArrayList<>(records.size());
    for (ProduceRecord record : records) {
      String path = "records[" + encoded.size() + "].";
      encoded.add(
          new ProduceRecord(
              record.partition(),
              record.timestamp(),
              encode(record.key(), path + "key", record.keySchema(), ids, schemas),
              encode(record.value(), path + "value", record.valueSchema(), ids, schemas),
              record.headers()));
    }
    return encoded;
  }

  private static byte @Nullable [] encode(
      byte @Nullable [] json,
      String path,
      @Nullable SchemaChoice choice,
      Map<SchemaChoice, Integer> ids,
      SchemaSet schemas) {
    if (json == null || choice == null) {
      return json;
    }
    int id = requireNonNull(ids.get(choice));
    ParsedSchema schema = schemas.schemas().get(id);
    if (schema == null) {
      throw new RegistryException(RegistryException.SCHEMA_NOT_FOUND, schemas.whyMissing(id));
    }
    return SchemaFraming.frame(id, schema.encode(JsonValue.parse(json, path), choice.message()));
  }
}
