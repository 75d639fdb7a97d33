package dev.millrace.broker.schema;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.JsonValue;
import dev.millrace.model.BrokerException;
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
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the JSON of records that choose a schema into that schema's bytes. */
public final class RecordEncoder {
  private static final int RECENT_VERSIONS = 4;
  private static final int MAX_COMBINATIONS = 16;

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
    return encode(principal, records, false);
  }

  /**
   * With {@code areRows}, each key and value is {@linkplain RowEncoder made of a table's cells}.
   */
  public Future<List<ProduceRecord>> encode(
      Principal principal, List<ProduceRecord> records, boolean areRows) {
    Set<SchemaChoice> choices = choicesOf(records);
    if (choices.isEmpty()) {
      return Future.succeededFuture(records);
    }
    Map<SchemaChoice, Integer> ids = new HashMap<>();
    return Futures.forEach(
            choices, choice -> idOf(principal, choice).onSuccess(id -> ids.put(choice, id)))
        .compose(unused -> resolver.resolve(Set.copyOf(ids.values())))
        .compose(
            schemas -> loop.computeWorkers().run(() -> encodeAll(records, ids, schemas, areRows)));
  }

  /**
   * Encodes records that were encoded before, when other versions may have been the latest. It
   * tries recent versions, newest first, until {@code recognize} gives a result, on a worker.
   */
  public <T> Future<Optional<T>> findEncoding(
      Principal principal,
      List<ProduceRecord> records,
      Function<List<ProduceRecord>, Optional<T>> recognize) {
    Map<SchemaChoice, List<Integer>> ids = new HashMap<>();
    return Futures.forEach(
            choicesOf(records),
            choice -> recentIdsOf(principal, choice).onSuccess(recent -> ids.put(choice, recent)))
        .compose(unused -> resolver.resolve(ids.values().stream().flatMap(List::stream).toList()))
        .compose(
            schemas ->
                loop.computeWorkers()
                    .run(
                        () ->
                            combinationsOf(ids).stream()
                                .flatMap(each -> encodeIfFits(records, each, schemas).stream())
                                .flatMap(encoded -> recognize.apply(encoded).stream())
                                .findFirst()));
  }

  private static Set<SchemaChoice> choicesOf(List<ProduceRecord> records) {
    Set<SchemaChoice> choices = new HashSet<>();
    for (ProduceRecord record : records) {
      if (record.keySchema() != null) {
        choices.add(record.keySchema());
      }
      if (record.valueSchema() != null) {
        choices.add(record.valueSchema());
      }
    }
    return choices;
  }

  /** Newest first. */
  private Future<List<Integer>> recentIdsOf(Principal principal, SchemaChoice choice) {
    if (choice.id() != null
        || requireNonNullElse(choice.version(), Subject.LATEST) != Subject.LATEST) {
      return idOf(principal, choice).map(id -> List.of(id));
    }
    String subject = requireNonNull(choice.subject());
    SchemaDirectory directory = resolver.directory();
    Set<Integer> ids = new LinkedHashSet<>();
    return idOf(principal, choice)
        .onSuccess(ids::add)
        .compose(unused -> directory.versionsOf(subject))
        .compose(
            versions ->
                Futures.forEach(
                    Lists.reverse(versions).stream().limit(RECENT_VERSIONS).toList(),
                    version -> directory.idOf(subject, version).onSuccess(ids::add)))
        .map(unused -> List.copyOf(ids));
  }

  /** Ways to give each choice one of its ids, those that go back the fewest versions first. */
  private static List<Map<SchemaChoice, Integer>> combinationsOf(
      Map<SchemaChoice, List<Integer>> ids) {
    List<Map<SchemaChoice, Integer>> found = new ArrayList<>();
    found.add(ImmutableMap.copyOf(Maps.transformValues(ids, recent -> recent.get(0))));
    for (int i = 0; i < found.size(); i++) {
      Map<SchemaChoice, Integer> newer = found.get(i);
      ids.forEach(
          (choice, recent) -> {
            int before = recent.indexOf(newer.get(choice)) + 1;
            if (before < recent.size() && found.size() < MAX_COMBINATIONS) {
              Map<SchemaChoice, Integer> older = new HashMap<>(newer);
              older.put(choice, recent.get(before));
              if (!found.contains(older)) {
                found.add(older);
              }
            }
          });
    }
    return found;
  }

  private static Optional<List<ProduceRecord>> encodeIfFits(
      List<ProduceRecord> records, Map<SchemaChoice, Integer> ids, SchemaSet schemas) {
    try {
      return Optional.of(encodeAll(records, ids, schemas, false));
    } catch (BrokerException misfit) {
      return Optional.empty();
    }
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
      List<ProduceRecord> records,
      Map<SchemaChoice, Integer> ids,
      SchemaSet schemas,
      boolean areRows) {
    List<ProduceRecord> encoded = new ArrayList<>(records.size());
    for (ProduceRecord record : records) {
      String path = "records[" + encoded.size() + "].";
      encoded.add(
          new ProduceRecord(
              record.partition(),
              record.timestamp(),
              encode(record.key(), path + "key", record.keySchema(), ids, schemas, areRows),
              encode(record.value(), path + "value", record.valueSchema(), ids, schemas, areRows),
              record.headers()));
    }
    return encoded;
  }

  private static byte @Nullable [] encode(
      byte @Nullable [] json,
      String path,
      @Nullable SchemaChoice choice,
      Map<SchemaChoice, Integer> ids,
      SchemaSet schemas,
      boolean isRow) {
    if (json == null || choice == null) {
      return json;
    }
    int id = requireNonNull(ids.get(choice));
    ParsedSchema schema = schemas.schemas().get(id);
    if (schema == null) {
      throw new RegistryException(RegistryException.SCHEMA_NOT_FOUND, schemas.whyMissing(id));
    }
    JsonValue value = JsonValue.parse(json, path);
    byte[] original =
        choice.original() == null ? null : Base64.getDecoder().decode(choice.original());
    if (SchemaFraming.idOf(original) == id && decodesTo(schemas.decode(original), value)) {
      return original;
    }
    return SchemaFraming.frame(
        id,
        isRow
            ? RowEncoder.encode(schema, choice.message(), value, path)
            : schema.encode(value, choice.message()));
  }

  private static boolean decodesTo(@Nullable DecodedPayload decoded, JsonValue value) {
    byte[] json = decoded == null ? null : decoded.json();
    return json != null
        && Arrays.equals(JsonValue.parse(json, "original").compact(true), value.compact(true));
  }
}
