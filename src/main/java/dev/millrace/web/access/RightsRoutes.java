package dev.millrace.web.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Broker;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.Principal;
import dev.millrace.security.Resource;
import dev.millrace.web.common.WebError;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.QueryParams;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Predicate;

/** Tells callers what they may do, so that a page can offer only that. */
public record RightsRoutes(Broker broker) {
  private static final int MAX_NAMES = 1000;

  /** The answer is the same whether or not a resource exists. */
  public Future<Void> describe(HttpCall call) {
    QueryParams query = call.query("topics", "groups");
    List<String> topics = names(query, "topics");
    List<String> groups = names(query, "groups");
    Principal principal = call.principal();
    return call.respond(
        200,
        json -> {
          write(json, "cluster", principal, Resource.CLUSTER);
          writeOnAny(json, "anyTopic", principal, ResourceType.TOPIC);
          writeOnAny(json, "anyGroup", principal, ResourceType.GROUP);
          json.name("topics").beginObject();
          topics.forEach(name -> write(json, name, principal, Resource.topic(name)));
          json.endObject().name("groups").beginObject();
          groups.forEach(name -> write(json, name, principal, Resource.group(name)));
          json.endObject();
        });
  }

  private void write(JsonWriter json, String field, Principal principal, Resource resource) {
    AccessNames.writeOperations(
        json,
        field,
        resource.type(),
        operation ->
            isTopicCreation(operation, resource.type())
                ? broker.topics().mayCreate(principal, resource.name())
                : broker.authorizer().isAllowed(principal, operation, resource));
  }

  private void writeOnAny(JsonWriter json, String field, Principal principal, ResourceType type) {
    Predicate<Operation> isAllowed =
        operation ->
            isTopicCreation(operation, type)
                ? broker.topics().mayCreateAny(principal)
                : broker.authorizer().isAllowedOnAny(principal, operation, type);
    AccessNames.writeOperations(json, field, type, isAllowed);
  }

  private static boolean isTopicCreation(Operation operation, ResourceType type) {
    return operation == Operation.CREATE && type == ResourceType.TOPIC;
  }

  private static List<String> names(QueryParams query, String parameter) {
    byte[] list = query.values().getOrDefault(parameter, "[]").getBytes(UTF_8);
    List<JsonValue> names = JsonValue.parse(list, parameter).items();
    if (names.size() > MAX_NAMES) {
      throw WebError.badRequest(parameter + " can have at most " + MAX_NAMES + " names");
    }
    return names.stream().map(JsonValue::string).distinct().toList();
  }
}
