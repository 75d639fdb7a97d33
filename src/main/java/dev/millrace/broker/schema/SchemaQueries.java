package dev.millrace.broker.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.json.JsonValue;
import dev.millrace.model.Principal;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.RegistryRequest.FindReferrers;
import dev.millrace.registry.api.RegistryRequest.ListSubjects;
import dev.millrace.registry.api.RegistryRequest.Registered;
import dev.millrace.registry.api.RegistryRequest.Use;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaType;
import dev.millrace.security.Authorizer;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Reads the built-in registry. A refusal by its rules is a {@link RegistryException}. */
public final class SchemaQueries {
  /** One version of a subject, with its schema. */
  public record VersionedSchema(String subject, Subject.Version version, SchemaText schema) {}

  public static final String SERIALIZED = "serialized";

  private final RegistryClient registry;
  private final SubjectRights rights;
  private final SchemaChecker checker;

  SchemaQueries(RegistryClient registry, Authorizer authorizer, SchemaChecker checker) {
    this.registry = registry;
    this.checker = checker;
    rights = new SubjectRights(authorizer);
  }

  /** Those that the principal may read, by name. */
  public Future<List<Subject>> subjects(Principal principal, String prefix, boolean withDeleted) {
    return subject(principal, Subject.GLOBAL)
        .compose(unused -> registry.query(new ListSubjects(), List.of()))
        .map(
            all ->
                all.stream()
                    .filter(
                        it -> it.name().startsWith(prefix) && !it.versions(withDeleted).isEmpty())
                    .filter(it -> rights.mayRead(principal, it.name()))
                    .toList());
  }

  /** It may have no versions. */
  public Future<Subject> subject(Principal principal, String name) {
    return Futures.attempt(
        () -> {
          rights.requireRead(principal, name);
          return registry.subject(name);
        });
  }

  public Future<VersionedSchema> version(
      Principal principal, String name, int number, boolean withDeleted) {
    return subject(principal, name)
        .compose(subject -> withSchema(name, subject.require(number, withDeleted)));
  }

  /** The newest version whose metadata has these properties. */
  public Future<VersionedSchema> latestWith(
      Principal principal, String name, Map<String, String> properties, boolean withDeleted) {
    return subject(principal, name)
        .compose(
            subject ->
                latestWith(
                    name, new ArrayDeque<>(subject.requireVersions(withDeleted)), properties));
  }

  private Future<VersionedSchema> latestWith(
      String name, Deque<Subject.Version> left, Map<String, String> properties) {
    if (left.isEmpty()) {
      throw new RegistryException(
          RegistryException.SCHEMA_NOT_FOUND,
          "Subject '" + name + "' has no version with such metadata");
    }
    return withSchema(name, left.removeLast())
        .compose(
            found ->
                hasProperties(found.schema(), properties)
                    ? Future.succeededFuture(found)
                    : latestWith(name, left, properties));
  }

  private static boolean hasProperties(SchemaText schema, Map<String, String> wanted) {
    String metadata = Objects.requireNonNullElse(schema.metadata(), "{}");
    JsonValue properties =
        JsonValue.parse(metadata.getBytes(UTF_8), "metadata").fields().all().get("properties");
    Map<String, JsonValue> own =
        properties != null && properties.isObject() ? properties.fields().all() : Map.of();
    return wanted.entrySet().stream()
        .allMatch(
            each -> {
              JsonValue value = own.get(each.getKey());
              return value != null && value.isString() && value.string().equals(each.getValue());
            });
  }

  /** With only the uses that the principal may read. It takes one of those. */
  public Future<Registered> byId(Principal principal, int id) {
    return Futures.attempt(
            () -> {
              rights.requireRead(principal, Subject.GLOBAL);
              return registry.registered(id);
            })
        .map(found -> found.orElseThrow(() -> RegistryException.noSchema(id)))
        .map(
            found -> {
              List<Use> uses =
                  found.uses().stream()
                      .filter(it -> rights.mayRead(principal, it.subject()))
                      .toList();
              if (uses.isEmpty()) {
                throw rights.refusalOfId(principal, id);
              }
              return new Registered(id, found.schema(), found.source(), uses);
            });
  }

  /**
   * A schema that was found, in the format that a client asks for. Only Protobuf has a second one.
   */
  public Future<SchemaText> inFormat(String format, int id, SchemaText schema) {
    return format.equalsIgnoreCase(SERIALIZED) && schema.type() == SchemaType.PROTOBUF
        ? checker.serialized(id).map(text -> schema.with(text, schema.references()))
        : Future.succeededFuture(schema);
  }

  public Future<VersionedSchema> inFormat(String format, VersionedSchema found) {
    return inFormat(format, found.version().id(), found.schema())
        .map(schema -> new VersionedSchema(found.subject(), found.version(), schema));
  }

  /** The subject's newest version that has this schema. */
  public Future<VersionedSchema> lookUp(
      Principal principal, String name, SchemaText given, boolean normalizes, boolean withDeleted) {
    return subject(principal, name)
        .compose(
            subject -> {
              subject.requireVersions(withDeleted);
              return checker
                  .parse(principal, given)
                  .map(
                      parsed ->
                          parsed
                              .findIn(subject, normalizes, withDeleted)
                              .orElseThrow(
                                  () ->
                                      new RegistryException(
                                          RegistryException.SCHEMA_NOT_FOUND,
                                          "Subject '" + name + "' has no such schema")));
            })
        .compose(version -> withSchema(name, version));
  }

  /**
   * Why the schema could not follow one version, or else why it could not be registered. Empty if
   * it could.
   */
  public Future<List<String>> check(
      Principal principal, String name, SchemaText given, Optional<Integer> number) {
    return subject(principal, name)
        .compose(
            subject -> {
              List<Subject.Version> live = subject.versions(false);
              List<Subject.Version> compared =
                  number.isEmpty() || (live.isEmpty() && number.get() == Subject.LATEST)
                      ? subject.compatibility().compared(live)
                      : List.of(subject.require(number.get(), false));
              return checker
                  .parse(principal, given)
                  .compose(parsed -> checker.problems(parsed, subject, compared));
            });
  }

  /** The ids of the schemas that refer to the version. */
  public Future<List<Integer>> referrers(Principal principal, String name, int number) {
    return subject(principal, name)
        .compose(
            subject ->
                registry.query(
                    new FindReferrers(name, subject.require(number, false).number()), List.of()));
  }

  private Future<VersionedSchema> withSchema(String subject, Subject.Version version) {
    return registry
        .registered(version.id())
        .map(found -> found.orElseThrow(() -> RegistryException.noSchema(version.id())))
        .map(found -> new VersionedSchema(subject, version, found.schema()));
  }
}
