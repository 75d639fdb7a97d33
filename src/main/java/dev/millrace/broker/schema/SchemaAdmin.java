package dev.millrace.broker.schema;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.schema.SchemaChecker.Candidate;
import dev.millrace.broker.schema.SchemaQueries.VersionedSchema;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.registry.api.Mode;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.RegistryRequest.Configure;
import dev.millrace.registry.api.RegistryRequest.Delete;
import dev.millrace.registry.api.RegistryRequest.Outcome;
import dev.millrace.registry.api.RegistryRequest.Register;
import dev.millrace.registry.api.Subject;
import dev.millrace.registry.api.Subject.Version;
import dev.millrace.schema.SchemaText;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Changes the built-in registry. A refusal by its rules is a {@link RegistryException}. */
public final class SchemaAdmin {
  /** Of one round of clients that add different versions to a subject at once, one succeeds. */
  private static final int MAX_ROUNDS = 100;

  /** {@code id} and {@code version} are 0 except for an import. */
  public record Registration(
      String subject, SchemaText schema, boolean normalizes, int id, int version) {}

  private record Registered(VersionedSchema schema, boolean isNew) {}

  private final RegistryClient registry;
  private final Authorizer authorizer;
  private final SchemaChecker checker;

  SchemaAdmin(RegistryClient registry, Authorizer authorizer, SchemaChecker checker) {
    this.registry = registry;
    this.authorizer = authorizer;
    this.checker = checker;
  }

  /**
   * Gives the version that has the schema, which is a new one unless the subject has it already.
   */
  public Future<VersionedSchema> register(Principal principal, Registration request) {
    AuditEvent attempt = eventOf(principal, "schema.register", request.subject());
    return change(
            attempt,
            () -> {
              // A token with filters is an application's end user, who may write records only.
              require(
                  principal,
                  principal.scope() == null ? Operation.WRITE : Operation.ALTER,
                  request.subject(),
                  attempt);
              if (request.id() != 0) {
                authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
              }
            },
            () ->
                checker
                    .parse(principal, request.schema())
                    .compose(candidate -> register(request, candidate, MAX_ROUNDS)),
            (event, done) ->
                event
                    .with("version", done.schema().version().number())
                    .with("id", done.schema().version().id())
                    .doneIf(done.isNew()))
        .map(Registered::schema);
  }

  /** {@code version} is null for all. Gives the versions' numbers. */
  public Future<List<Integer>> delete(
      Principal principal, String subject, @Nullable Integer version, boolean isPermanent) {
    AuditEvent attempt =
        eventOf(principal, "schema.delete", subject)
            .with("version", version)
            .with("permanent", isPermanent);
    return change(
        attempt,
        () -> require(principal, Operation.DELETE, subject, attempt),
        () ->
            deletionOf(subject, version, isPermanent)
                .compose(request -> registry.query(request, noSuchSubject(subject)))
                .map(outcome -> outcome.orThrow().stream().map(Version::number).toList()),
        (event, numbers) -> event.with("versions", numbers));
  }

  /** An empty value removes a setting. Gives the subject as it was before. */
  public Future<Subject> configure(
      Principal principal, String subject, Map<String, String> settings, boolean isForced) {
    AuditEvent attempt = eventOf(principal, "schema.configure", subject).with("settings", settings);
    return change(
        attempt,
        () -> require(principal, Operation.ALTER_CONFIGS, subject, attempt),
        () ->
            registry
                .subject(subject)
                .compose(
                    before ->
                        registry
                            .change(new Configure(subject, settings, isForced))
                            .map(Outcome::orThrow)
                            .map(before)),
        (event, before) -> event.with("before", before.own()));
  }

  /** A request is retried if its answer is lost, and "the latest" would then be another version. */
  private Future<Delete> deletionOf(
      String subject, @Nullable Integer version, boolean isPermanent) {
    return version == null || version != Subject.LATEST
        ? Future.succeededFuture(new Delete(subject, version, isPermanent))
        : registry
            .subject(subject)
            .map(
                found ->
                    new Delete(
                        subject, found.require(Subject.LATEST, isPermanent).number(), isPermanent));
  }

  private Future<Registered> register(Registration request, Candidate candidate, int rounds) {
    return registry
        .subject(request.subject())
        .compose(
            subject -> {
              SchemaText schema = candidate.toStore(subject, request.normalizes());
              Optional<Version> held =
                  candidate
                      .findIn(subject, request.normalizes(), false)
                      .filter(it -> it.fits(request.id(), request.version()));
              Future<Version> stored =
                  held.map(Future::succeededFuture)
                      .orElseGet(
                          () ->
                              add(
                                  new Register(subject, schema, request.id(), request.version()),
                                  candidate));
              return stored.map(
                  version ->
                      new Registered(
                          new VersionedSchema(subject.name(), version, schema), held.isEmpty()));
            })
        .recover(
            failure ->
                failure instanceof RegistryException refused
                        && refused.number() == RegistryException.SUBJECT_CHANGED
                        && rounds > 1
                    ? register(request, candidate, rounds - 1)
                    : Future.failedFuture(failure));
  }

  private Future<Version> add(Register request, Candidate candidate) {
    Subject subject = request.checked();
    Future<List<String>> checked =
        subject.mode() == Mode.READWRITE
            ? checker.problems(
                candidate, subject, subject.compatibility().compared(subject.versions(false)))
            : Future.succeededFuture(List.of());
    return checked
        .compose(
            problems -> {
              if (!problems.isEmpty()) {
                throw new RegistryException(
                    RegistryException.INCOMPATIBLE,
                    "The schema is incompatible with subject '%s', which is %s. %s."
                        .formatted(
                            subject.name(), subject.compatibility(), String.join(". ", problems)));
              }
              return registry.change(request);
            })
        .map(outcome -> outcome.orThrow().get(0));
  }

  /** Makes a change once {@code authorize} has let it pass, and records how it ended. */
  private <R> Future<R> change(
      AuditEvent attempt,
      Runnable authorize,
      Supplier<Future<R>> action,
      BiFunction<AuditEvent, R, AuditEvent> done) {
    return Futures.attempt(
        () -> {
          authorize.run();
          return authorizer.audit().change(attempt, action, result -> done.apply(attempt, result));
        });
  }

  private void require(
      Principal principal, Operation operation, String subject, AuditEvent attempt) {
    authorizer.require(principal, operation, SubjectRights.resourceOf(subject), attempt);
  }

  private static AuditEvent eventOf(Principal principal, String action, String subject) {
    return AuditEvent.of(
        principal,
        action,
        subject.equals(Subject.GLOBAL) ? AuditEvent.CLUSTER : "subject:" + subject);
  }

  private static Outcome noSuchSubject(String subject) {
    return new Outcome(
        List.of(), RegistryException.SUBJECT_NOT_FOUND, "Subject '" + subject + "' not found");
  }
}
