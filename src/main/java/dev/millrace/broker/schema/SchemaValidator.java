package dev.millrace.broker.schema;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.record.InvalidRecordsException;
import dev.millrace.record.RecordContents;
import dev.millrace.record.SchemaFraming;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import dev.millrace.schema.UndecodableException;
import io.vertx.core.Future;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies a topic's {@code schema.validation}. A missing key, and a tombstone's value, pass. */
public final class SchemaValidator {
  /** How long a version that was deleted may still be written. */
  private static final long TRUST_MS = 5000;

  private static final int MAX_IDS_PER_BATCH = 1000;
  private static final int MAX_TRUSTED = 100_000;

  /** The keys or the values of a topic's records. */
  private record Part(
      String name, String subject, Function<RecordContents, byte @Nullable []> payload) {}

  private record Use(String subject, int id) {}

  private final Loop loop;
  private final SchemaResolver resolver;

  /** When the subject was last seen to have the schema. */
  private final Map<Use, Long> confirmedMs = new HashMap<>();

  SchemaValidator(Loop loop, SchemaResolver resolver) {
    this.loop = loop;
    this.resolver = resolver;
  }

  /**
   * Fails with an {@link InvalidRecordsException}, or retriably while the registry is down. The
   * records are iterated on workers, more than once.
   */
  public Future<Void> validate(Topic topic, Iterable<RecordContents> records) {
    if (!topic.settings().validatesSchemas()) {
      return Future.succeededFuture();
    }
    String setting = topic.settings().schemaValidation();
    List<Part> parts =
        Stream.of(
                new Part("key", topic.name() + "-key", RecordContents::key),
                new Part("value", topic.name() + "-value", RecordContents::value))
            .filter(part -> setting.equals("both") || setting.equals(part.name()))
            .toList();
    Set<Use> allowed = new HashSet<>();
    return loop.computeWorkers()
        .run(() -> usesIn(parts, records))
        .compose(uses -> findAllowed(uses, allowed))
        .compose(unused -> resolver.resolve(allowed.stream().map(Use::id).toList()))
        .compose(
            schemas ->
                loop.computeWorkers()
                    .run(Executors.callable(() -> check(parts, records, allowed, schemas))))
        .mapEmpty();
  }

  private static Set<Use> usesIn(List<Part> parts, Iterable<RecordContents> records) {
    Set<Use> uses = new HashSet<>();
    for (RecordContents record : records) {
      parts.forEach(
          part ->
              uses.add(new Use(part.subject(), SchemaFraming.idOf(part.payload().apply(record)))));
    }
    // Each costs a question, and a batch with more than these is refused for the others.
    return uses.stream()
        .filter(use -> use.id() != SchemaFraming.NO_ID)
        .limit(MAX_IDS_PER_BATCH)
        .collect(Collectors.toSet());
  }

  private Future<Void> findAllowed(Set<Use> uses, Set<Use> allowed) {
    if (confirmedMs.size() > MAX_TRUSTED) {
      confirmedMs.clear();
    }
    long nowMs = loop.monotonicMs();
    return Futures.forEach(
        uses,
        use -> {
          Long seenMs = confirmedMs.get(use);
          if (seenMs != null && nowMs - seenMs < TRUST_MS) {
            allowed.add(use);
            return Future.succeededFuture();
          }
          return resolver
              .directory()
              .hasVersionWith(use.subject(), use.id())
              .onSuccess(
                  isAllowed -> {
                    if (isAllowed) {
                      allowed.add(use);
                      confirmedMs.put(use, nowMs);
                    }
                  });
        });
  }

  private static void check(
      List<Part> parts, Iterable<RecordContents> records, Set<Use> allowed, SchemaSet schemas) {
    var invalid = new BitSet();
    String firstProblem = null;
    int index = 0;
    for (RecordContents record : records) {
      for (Part part : parts) {
        String problem = problemOf(part, part.payload().apply(record), allowed, schemas);
        if (problem != null) {
          invalid.set(index);
          firstProblem =
              firstProblem == null ? "has a " + part.name() + " that " + problem : firstProblem;
        }
      }
      index++;
    }
    if (!invalid.isEmpty()) {
      throw InvalidRecordsException.notOfSchema(invalid, requireNonNull(firstProblem));
    }
  }

  private static @Nullable String problemOf(
      Part part, byte @Nullable [] payload, Set<Use> allowed, SchemaSet schemas) {
    if (payload == null) {
      return null;
    }
    int id = SchemaFraming.idOf(payload);
    if (id == SchemaFraming.NO_ID) {
      return "names no schema, and the topic's schema.validation asks for one of subject "
          + part.subject();
    }
    ParsedSchema schema = schemas.schemas().get(id);
    if (schema == null || !allowed.contains(new Use(part.subject(), id))) {
      return "names schema %d, which is no usable version of subject %s"
          .formatted(id, part.subject());
    }
    try {
      schema.validate(schema.decode(payload, SchemaFraming.BYTES));
      return null;
    } catch (UndecodableException wrong) {
      return "does not fit schema " + id + ": " + wrong.getMessage();
    }
  }
}
