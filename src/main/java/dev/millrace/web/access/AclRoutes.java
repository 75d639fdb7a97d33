package dev.millrace.web.access;

import static dev.millrace.web.access.AccessNames.nameOf;

import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.AclFilter;
import dev.millrace.metadata.access.AclFilter.NameMatch;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.JsonResponses;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Lists, adds and removes ACLs, in the JSON form that the command line prints. */
public record AclRoutes(WebBackend backend) {
  private static final AclFilter ALL =
      new AclFilter(null, null, NameMatch.ANY, null, null, null, null);
  private static final String[] FIELDS = {
    "user", "permission", "operation", "resource", "name", "prefix", "host"
  };

  private enum Permission {
    ALLOW,
    DENY
  }

  public Future<Void> list(HttpCall call) {
    List<Acl> acls = backend.broker().securityAdmin().acls(call.principal(), ALL);
    return call.respond(
        200,
        json -> {
          json.objects("acls", acls, acl -> write(json, acl)).name("operations").beginObject();
          for (ResourceType type : ResourceType.values()) {
            AccessNames.writeOperations(json, nameOf(type), type, operation -> true);
          }
          json.endObject();
        });
  }

  public Future<Void> add(HttpCall call) {
    return call.body(backend, AclRoutes::readNew)
        .compose(
            acl ->
                backend
                    .broker()
                    .securityAdmin()
                    .addAcl(call.principal(), acl)
                    .compose(isNew -> call.respond(isNew ? 201 : 200, json -> write(json, acl))));
  }

  /** Takes one whole ACL and no pattern, so that a forgotten parameter cannot remove many. */
  public Future<?> remove(HttpCall call) {
    Acl acl = read(call.query(FIELDS).values());
    var exactly =
        new AclFilter(
            acl.type(),
            acl.name(),
            acl.prefixed() ? NameMatch.PREFIXED : NameMatch.LITERAL,
            acl.principal(),
            acl.host(),
            acl.operation(),
            acl.allows());
    return backend
        .broker()
        .securityAdmin()
        .removeAcls(call.principal(), exactly)
        .onSuccess(
            removed -> {
              if (removed.isEmpty()) {
                JsonResponses.sendError(
                    call.response(), new WebError(404, "unknown_acl", "There is no such ACL"));
              } else {
                call.response().setStatusCode(204).end();
              }
            });
  }

  /**
   * Refuses two kinds of ACL that Kafka's protocol takes, and that never mean what they seem to.
   */
  private static Acl readNew(JsonFields body) {
    Map<String, String> fields = new HashMap<>();
    for (String name : FIELDS) {
      body.allow(FIELDS).find(name).ifPresent(value -> fields.put(name, value.scalarText()));
    }
    Acl acl = read(fields);
    if (!acl.type().has(acl.operation())) {
      throw WebError.badRequest(
          nameOf(acl.operation()) + " means nothing for a " + nameOf(acl.type()));
    }
    if (Acl.hasLiteralWildcard(acl.name(), acl.prefixed())) {
      throw WebError.badRequest(
          "A * works only alone; for names that start alike, leave it out and make the name a prefix");
    }
    return acl;
  }

  private static Acl read(Map<String, String> fields) {
    ResourceType type =
        AccessNames.parse("resource", require(fields, "resource"), ResourceType.values());
    String prefix = fields.getOrDefault("prefix", "false");
    if (!List.of("true", "false").contains(prefix)) {
      throw WebError.badRequest("prefix must be true or false");
    }
    return new Acl(
        type,
        type == ResourceType.CLUSTER
            ? fields.getOrDefault("name", Acl.CLUSTER_NAME)
            : require(fields, "name"),
        Boolean.parseBoolean(prefix),
        Acl.principalOf(require(fields, "user")),
        fields.getOrDefault("host", Acl.ANY),
        AccessNames.parse("operation", require(fields, "operation"), Operation.values()),
        AccessNames.parse("permission", require(fields, "permission"), Permission.values())
            == Permission.ALLOW);
  }

  private static String require(Map<String, String> fields, String name) {
    String value = fields.get(name);
    if (value == null) {
      throw WebError.badRequest("An ACL needs its " + name);
    }
    return value;
  }

  private static void write(JsonWriter json, Acl acl) {
    json.field("user", Acl.shortNameOf(acl.principal()))
        .field("permission", nameOf(acl.allows() ? Permission.ALLOW : Permission.DENY))
        .field("operation", nameOf(acl.operation()))
        .field("resource", nameOf(acl.type()))
        .field("name", acl.name())
        .field("prefix", acl.prefixed())
        .field("host", acl.host());
  }
}
