package dev.millrace.web.registry;

import dev.millrace.broker.schema.SchemaAdmin;
import dev.millrace.broker.schema.SchemaAdmin.Registration;
import dev.millrace.broker.schema.SchemaJson;
import dev.millrace.broker.schema.SchemaQueries;
import dev.millrace.broker.schema.SchemaQueries.VersionedSchema;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaText;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The routes under {@code /subjects} and {@code /compatibility}. */
record SubjectRoutes(WebBackend backend) {
  Future<Void> list(RegistryCall call) {
    boolean onlyDeleted = call.flag("deletedOnly");
    return queries()
        .subjects(
            call.principal(), SchemaRoutes.prefixOf(call), onlyDeleted || call.flag("deleted"))
        .map(
            all ->
                all.stream()
                    .filter(it -> !onlyDeleted || it.versions(false).isEmpty())
                    .map(Subject::name)
                    .toList())
        .compose(names -> call.respondWithList(call.pageOf(names), JsonWriter::string));
  }

  Future<Void> versions(RegistryCall call) {
    boolean onlyDeleted = call.flag("deletedOnly");
    return queries()
        .subject(call.principal(), call.subject())
        .map(subject -> subject.requireVersions(onlyDeleted || call.flag("deleted")))
        .map(all -> all.stream().filter(it -> !onlyDeleted || it.isDeleted()).toList())
        .compose(
            versions ->
                call.respondWithList(
                    call.pageOf(versions), (json, it) -> json.number(it.number())));
  }

  Future<Void> version(RegistryCall call) {
    return find(call).compose(found -> respond(call, call.format(), found));
  }

  Future<Void> byMetadata(RegistryCall call) {
    List<String> keys = call.http().request().params().getAll("key");
    List<String> values = call.http().request().params().getAll("value");
    if (keys.size() != values.size()) {
      throw WebError.badRequest("Give one value for each key");
    }
    Map<String, String> properties = new HashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      properties.put(keys.get(i), values.get(i));
    }
    return queries()
        .latestWith(call.principal(), call.subject(), properties, call.flag("deleted"))
        .compose(found -> respond(call, call.format(), found));
  }

  Future<Void> text(RegistryCall call) {
    return find(call)
        .compose(found -> queries().inFormat(call.format(), found))
        .compose(found -> call.respondWithText(found.schema().text()));
  }

  Future<Void> referrers(RegistryCall call) {
    return queries()
        .referrers(call.principal(), call.subject(), call.version())
        .compose(ids -> call.respondWithList(call.pageOf(ids), (json, each) -> json.number(each)));
  }

  Future<Void> register(RegistryCall call) {
    String subject = call.subject();
    boolean normalizes = call.flag("normalize");
    return call.http()
        .body(
            backend,
            body ->
                new Registration(
                    subject,
                    SchemaJson.read(body),
                    normalizes,
                    given(body, "id"),
                    given(body, "version")))
        .compose(
            request ->
                admin()
                    .register(call.principal(), request)
                    .compose(found -> respond(call, formatOf(call, request.schema()), found)));
  }

  Future<Void> lookUp(RegistryCall call) {
    return call.http()
        .body(backend, SchemaJson::read)
        .compose(
            schema ->
                queries()
                    .lookUp(
                        call.principal(),
                        call.subject(),
                        schema,
                        call.flag("normalize"),
                        call.flag("deleted"))
                    .compose(found -> respond(call, formatOf(call, schema), found)));
  }

  Future<Void> delete(RegistryCall call) {
    Integer version = call.hasVersion() ? call.version() : null;
    return admin()
        .delete(call.principal(), call.subject(), version, call.flag("permanent"))
        .compose(
            numbers ->
                version == null
                    ? call.respondWithList(numbers, (json, each) -> json.number(each))
                    : call.respond(json -> json.number(numbers.get(0))));
  }

  Future<Void> check(RegistryCall call) {
    Optional<Integer> version = call.hasVersion() ? Optional.of(call.version()) : Optional.empty();
    boolean isVerbose = call.flag("verbose");
    return call.http()
        .body(backend, SchemaJson::read)
        .compose(schema -> queries().check(call.principal(), call.subject(), schema, version))
        .compose(
            problems ->
                call.respond(
                    json -> {
                      json.beginObject().field("is_compatible", problems.isEmpty());
                      if (isVerbose) {
                        json.name("messages").beginArray();
                        problems.forEach(json::string);
                        json.endArray();
                      }
                      json.endObject();
                    }));
  }

  private SchemaQueries queries() {
    return backend.broker().schemas().queries();
  }

  private SchemaAdmin admin() {
    return backend.broker().schemas().admin();
  }

  private Future<VersionedSchema> find(RegistryCall call) {
    return queries()
        .version(call.principal(), call.subject(), call.version(), call.flag("deleted"));
  }

  /** A client that sends a descriptor keeps the answer, and later reads it as one. */
  private static String formatOf(RegistryCall call, SchemaText given) {
    return call.format().isEmpty() && SchemaText.isSerialized(given.text())
        ? SchemaQueries.SERIALIZED
        : call.format();
  }

  private Future<Void> respond(RegistryCall call, String format, VersionedSchema found) {
    return queries()
        .inFormat(format, found)
        .compose(shown -> call.respond(json -> SchemaJson.writeVersion(json, shown)));
  }

  /** Clients send 0 or -1 for none. */
  private static int given(JsonFields body, String name) {
    return body.find(name)
        .map(it -> (int) Math.max(0, it.wholeNumber(-1, Integer.MAX_VALUE)))
        .orElse(0);
  }
}
