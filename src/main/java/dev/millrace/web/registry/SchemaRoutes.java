package dev.millrace.web.registry;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.schema.SchemaJson;
import dev.millrace.broker.schema.SchemaQueries.VersionedSchema;
import dev.millrace.broker.schema.Schemas;
import dev.millrace.json.JsonWriter;
import dev.millrace.registry.api.RegistryRequest.Use;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaType;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;

/** The routes under {@code /schemas}. */
record SchemaRoutes(Schemas schemas) {
  /** Confluent's way to say "in any context". There is only the default one. */
  private static final String ANY_CONTEXT = ":*:";

  static String prefixOf(RegistryCall call) {
    String prefix = call.parameter("subjectPrefix");
    return prefix.startsWith(ANY_CONTEXT) ? prefix.substring(ANY_CONTEXT.length()) : prefix;
  }

  Future<Void> types(RegistryCall call) {
    return call.respondWithList(
        List.of(SchemaType.values()), (json, type) -> json.string(type.name()));
  }

  Future<Void> contexts(RegistryCall call) {
    return call.respondWithList(List.of("."), JsonWriter::string);
  }

  Future<Void> list(RegistryCall call) {
    boolean withDeleted = call.flag("deleted");
    boolean onlyLatest = call.flag("latestOnly");
    return schemas
        .queries()
        .subjects(call.principal(), prefixOf(call), withDeleted)
        .compose(
            subjects -> {
              List<Use> wanted = new ArrayList<>();
              for (Subject subject : subjects) {
                List<Subject.Version> versions =
                    onlyLatest
                        ? List.of(subject.require(Subject.LATEST, withDeleted))
                        : subject.versions(withDeleted);
                versions.forEach(
                    it -> wanted.add(new Use(subject.name(), it.number(), it.isDeleted())));
              }
              return fetchAll(call, call.pageOf(wanted));
            })
        .compose(all -> call.respondWithList(all, SchemaJson::writeVersion));
  }

  Future<Void> byId(RegistryCall call) {
    return find(call)
        .compose(
            schema ->
                call.respond(json -> SchemaJson.write(json.beginObject(), schema).endObject()));
  }

  Future<Void> text(RegistryCall call) {
    return find(call).compose(schema -> call.respondWithText(schema.text()));
  }

  Future<Void> subjects(RegistryCall call) {
    return uses(call)
        .map(uses -> uses.stream().map(Use::subject).distinct().toList())
        .compose(names -> call.respondWithList(call.pageOf(names), JsonWriter::string));
  }

  Future<Void> versions(RegistryCall call) {
    return uses(call)
        .compose(
            uses ->
                call.respondWithList(
                    call.pageOf(uses),
                    (json, it) ->
                        json.beginObject()
                            .field("subject", it.subject())
                            .field("version", it.version())
                            .endObject()));
  }

  private Future<SchemaText> find(RegistryCall call) {
    return schemas
        .queries()
        .byId(call.principal(), call.id())
        .compose(found -> schemas.queries().inFormat(call.format(), found.id(), found.schema()));
  }

  private Future<List<Use>> uses(RegistryCall call) {
    boolean withDeleted = call.flag("deleted");
    return schemas
        .queries()
        .byId(call.principal(), call.id())
        .map(found -> found.uses().stream().filter(it -> withDeleted || !it.isDeleted()).toList());
  }

  /** One after another, so that a long list holds up no other client. */
  private Future<List<VersionedSchema>> fetchAll(RegistryCall call, List<Use> wanted) {
    List<VersionedSchema> found = new ArrayList<>();
    return Futures.forEach(
            wanted,
            use ->
                schemas
                    .queries()
                    .version(call.principal(), use.subject(), use.version(), true)
                    .compose(each -> schemas.queries().inFormat(call.format(), each))
                    .onSuccess(found::add))
        .map(found);
  }
}
