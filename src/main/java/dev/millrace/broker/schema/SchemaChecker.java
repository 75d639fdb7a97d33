package dev.millrace.broker.schema;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.RegistryRequest.GetSource;
import dev.millrace.registry.api.Subject;
import dev.millrace.registry.api.Subject.Version;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaText.Reference;
import dev.millrace.schema.parse.SchemaParser;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;

/** Parses the schemas that clients send, and compares them with a subject's, on a worker. */
record SchemaChecker(
    Loop loop, RegistryClient registry, SchemaResolver resolver, SubjectRights rights) {
  private static final int MAX_REFERENCES = 1000;

  /** A client's schema, in the two forms in which the registry may hold it. */
  record Candidate(SchemaSource source, SchemaText canonical, SchemaText normalized) {
    SchemaText toStore(Subject subject, boolean normalizes) {
      return normalizes || subject.normalizes() ? normalized : canonical;
    }

    Optional<Version> findIn(Subject subject, boolean normalizes, boolean withDeleted) {
      return subject
          .find(toStore(subject, normalizes).digest(), withDeleted)
          .or(() -> subject.find(canonical.digest(), withDeleted));
    }
  }

  /** It lets pass what another registry may have, so that an imported schema can be found. */
  Future<Candidate> parse(Principal principal, SchemaText given) {
    return withExactReferences(principal, given)
        .compose(
            schema -> {
              var bare = new SchemaSource(schema.type(), schema.text(), List.of());
              Future<SchemaSource> found =
                  schema.references().isEmpty()
                      ? Future.succeededFuture(bare)
                      : registry.query(new GetSource(schema), bare);
              return found.compose(source -> onWorker(() -> candidateOf(schema, source)));
            });
  }

  /** Refuses a schema that is wrong. Gives the reasons why it cannot follow these versions. */
  Future<List<String>> problems(Candidate candidate, Subject subject, List<Version> compared) {
    return resolver
        .resolve(compared.stream().map(Version::id).toList())
        .compose(
            held ->
                onWorker(
                    () ->
                        subject
                            .compatibility()
                            .problems(
                                SchemaParser.parse(candidate.source(), true),
                                byNumber(compared, held))));
  }

  /** The text of {@link ParsedSchema#serializedText}. */
  Future<String> serialized(int id) {
    return resolver
        .resolve(List.of(id))
        .compose(
            held -> {
              ParsedSchema schema = held.schemas().get(id);
              if (schema == null) {
                throw new RegistryException(
                    RegistryException.SCHEMA_NOT_FOUND, held.whyMissing(id));
              }
              return onWorker(schema::serializedText);
            });
  }

  private static SortedMap<Integer, ParsedSchema> byNumber(List<Version> versions, SchemaSet held) {
    SortedMap<Integer, ParsedSchema> schemas = new TreeMap<>();
    for (Version version : versions) {
      ParsedSchema schema = held.schemas().get(version.id());
      if (schema == null) {
        throw new RegistryException(RegistryException.INCOMPATIBLE, held.whyMissing(version.id()));
      }
      schemas.put(version.number(), schema);
    }
    return schemas;
  }

  private static Candidate candidateOf(SchemaText given, SchemaSource source) {
    ParsedSchema parsed = SchemaParser.parse(source, false);
    List<Reference> sorted =
        given.references().stream().sorted(Comparator.comparing(Reference::name)).toList();
    return new Candidate(
        source,
        given.with(parsed.canonicalText(), given.references()),
        given.with(parsed.normalizedText(), sorted));
  }

  /** Each must exist, and be the principal's to read. "Latest" becomes that version's number. */
  private Future<SchemaText> withExactReferences(Principal principal, SchemaText given) {
    if (given.references().size() > MAX_REFERENCES) {
      return Future.failedFuture(invalid("it has more than " + MAX_REFERENCES + " references"));
    }
    List<Future<Reference>> exact =
        given.references().stream().map(it -> exact(principal, it)).toList();
    return Future.all(exact)
        .map(unused -> given.with(given.text(), exact.stream().map(Future::result).toList()));
  }

  private Future<Reference> exact(Principal principal, Reference reference) {
    return Futures.attempt(
            () -> {
              rights.requireRead(principal, reference.subject());
              return registry.subject(reference.subject());
            })
        .map(
            subject -> {
              try {
                int number =
                    subject
                        .require(reference.version(), reference.version() != Subject.LATEST)
                        .number();
                return new Reference(reference.name(), reference.subject(), number);
              } catch (RegistryException missing) {
                throw invalid(
                    "its reference "
                        + reference.name()
                        + " leads nowhere: "
                        + missing.getMessage());
              }
            });
  }

  private <T> Future<T> onWorker(Callable<T> job) {
    return loop.backgroundWorkers()
        .run(
            () -> {
              try {
                return job.call();
              } catch (InvalidSchemaException wrong) {
                throw invalid(String.valueOf(wrong.getMessage()));
              } catch (StackOverflowError tooDeep) {
                throw invalid("its types are nested too deeply");
              }
            });
  }

  private static RegistryException invalid(String reason) {
    return new RegistryException(
        RegistryException.INVALID_SCHEMA, "The schema is invalid: " + reason);
  }
}
