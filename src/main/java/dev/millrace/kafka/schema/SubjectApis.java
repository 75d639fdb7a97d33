package dev.millrace.kafka.schema;

import dev.millrace.broker.schema.SchemaAdmin.Registration;
import dev.millrace.broker.schema.SchemaJson;
import dev.millrace.broker.schema.SchemaQueries.VersionedSchema;
import dev.millrace.broker.schema.Schemas;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.Principal;
import dev.millrace.registry.api.Mode;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.Compatibility;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One call that reads or changes the registry. */
record SubjectApis(Schemas schemas, Principal principal, JsonFields request) {
  /** One that is asked for by name comes even if it has no versions. */
  Future<JsonWriter> list() {
    Future<List<Subject>> found =
        request.allow("subject", "deleted").find("subject").isPresent()
            ? schemas
                .queries()
                .subject(principal, request.require("subject").string())
                .map(List::of)
            : schemas.queries().subjects(principal, "", flag("deleted"));
    var json = new JsonWriter().beginObject();
    return found.map(all -> json.objects("subjects", all, each -> write(json, each)).endObject());
  }

  Future<JsonWriter> get() {
    Optional<Integer> id = number("id");
    request.allow("subject", "version", "id", "deleted");
    Future<VersionedSchema> found =
        id.isEmpty()
            ? schemas
                .queries()
                .version(
                    principal, subject(), number("version").orElse(Subject.LATEST), flag("deleted"))
            : schemas
                .queries()
                .byId(principal, id.get())
                .map(registered -> registered.uses().get(0))
                .compose(
                    use ->
                        schemas.queries().version(principal, use.subject(), use.version(), true));
    return found.map(SubjectApis::write);
  }

  Future<JsonWriter> check() {
    return schemas
        .queries()
        .check(principal, subject(), SchemaJson.read(request), number("version"))
        .map(
            problems -> {
              var json = new JsonWriter().beginObject().name("problems").beginArray();
              problems.forEach(json::string);
              return json.endArray().endObject();
            });
  }

  Future<JsonWriter> register() {
    var registration =
        new Registration(
            subject(),
            SchemaJson.read(request),
            flag("normalize"),
            number("id").orElse(0),
            number("version").orElse(0));
    return schemas.admin().register(principal, registration).map(SubjectApis::write);
  }

  Future<JsonWriter> delete() {
    request.allow("subject", "version", "permanent");
    return schemas
        .admin()
        .delete(principal, subject(), number("version").orElse(null), flag("permanent"))
        .map(versions -> new JsonWriter().beginObject().numbers("versions", versions).endObject());
  }

  Future<JsonWriter> configure() {
    JsonFields given = request.allow("subject", "settings", "force").require("settings").fields();
    Map<String, String> settings = new HashMap<>();
    given
        .allow(Subject.COMPATIBILITY, Subject.MODE, Subject.NORMALIZE)
        .all()
        .forEach((name, value) -> settings.put(name, setting(name, value)));
    return schemas
        .admin()
        .configure(principal, request.require("subject").string(), settings, flag("force"))
        .map(before -> new JsonWriter().beginObject().endObject());
  }

  /** Empty removes it. */
  private static String setting(String name, JsonValue given) {
    Object[] choices =
        switch (name) {
          case Subject.COMPATIBILITY -> Compatibility.values();
          case Subject.MODE -> Mode.values();
          default -> new Boolean[] {true, false};
        };
    List<String> names = Stream.of(choices).map(String::valueOf).toList();
    if (!given.string().isEmpty() && !names.contains(given.string())) {
      throw given.refuse("must be one of " + String.join(", ", names));
    }
    return given.string();
  }

  /** The empty name stands for the global settings, which have no versions. */
  private String subject() {
    JsonValue name = request.require("subject");
    if (name.string().equals(Subject.GLOBAL)) {
      throw name.refuse("cannot be empty");
    }
    return name.string();
  }

  private boolean flag(String name) {
    return request.find(name).map(JsonValue::bool).orElse(false);
  }

  private Optional<Integer> number(String name) {
    return request.find(name).map(it -> (int) it.wholeNumber(1, Integer.MAX_VALUE));
  }

  private void write(JsonWriter json, Subject subject) {
    json.field("subject", subject.name())
        .field(Subject.COMPATIBILITY, subject.compatibility().name())
        .field(Subject.MODE, subject.mode().name())
        .name("settings")
        .beginObject();
    new TreeMap<>(subject.own()).forEach(json::field);
    json.endObject()
        .objects(
            "versions",
            subject.versions(flag("deleted")),
            it ->
                json.field("version", it.number())
                    .field("id", it.id())
                    .field("deleted", it.isDeleted()));
  }

  private static JsonWriter write(VersionedSchema found) {
    var json = new JsonWriter();
    SchemaJson.writeVersion(json, found);
    return json;
  }
}
