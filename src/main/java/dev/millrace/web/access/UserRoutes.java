package dev.millrace.web.access;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.User;
import dev.millrace.model.BrokerException;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.JsonResponses;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Manages the users who have a password, and everyone's console sessions. */
public record UserRoutes(WebBackend backend) {
  private record NewUser(String name, Secret password) {}

  public Future<Void> list(HttpCall call) {
    Collection<User> users = admin().users(call.principal());
    return call.respond(
        200,
        json ->
            json.objects(
                "users",
                users,
                user -> {
                  json.field("name", user.name()).field("created", user.createdMs());
                  json.name("mechanisms").beginArray();
                  user.credentials().forEach(each -> json.string(each.mechanism().saslName()));
                  json.endArray();
                }));
  }

  public Future<Void> add(HttpCall call) {
    return read(
            call,
            "{\"name\":\"...\",\"password\":\"...\"}",
            body ->
                new NewUser(
                    body.allow("name", "password").require("name").string(), passwordIn(body)))
        .compose(
            user ->
                explain(call, admin().addUser(call.principal(), user.name(), user.password()))
                    .compose(unused -> call.respond(201, json -> json.field("name", user.name()))));
  }

  public Future<?> changePassword(HttpCall call) {
    return read(call, "{\"password\":\"...\"}", body -> passwordIn(body.allow("password")))
        .compose(
            password ->
                explain(call, admin().changePassword(call.principal(), nameIn(call), password)))
        .onSuccess(unused -> call.response().setStatusCode(204).end());
  }

  public Future<?> remove(HttpCall call) {
    return explain(call, admin().removeUser(call.principal(), nameIn(call)))
        .onSuccess(unused -> call.response().setStatusCode(204).end());
  }

  public Future<Void> listSessions(HttpCall call) {
    Map<String, List<Login>> byUser =
        admin().sessions(call.principal()).stream()
            .collect(Collectors.groupingBy(Login::user, TreeMap::new, Collectors.toList()));
    return call.respond(
        200, json -> json.objects("users", byUser.values(), own -> writeSessions(json, own)));
  }

  public Future<?> endSessions(HttpCall call) {
    return admin()
        .endSessions(call.principal(), nameIn(call))
        .onSuccess(unused -> call.response().setStatusCode(204).end());
  }

  private static void writeSessions(JsonWriter json, List<Login> own) {
    json.field("user", own.get(0).user())
        .field("sessions", own.size())
        .field("expires", own.stream().mapToLong(Login::expiresMs).max().orElseThrow());
    json.name("groups").beginArray();
    own.stream()
        .flatMap(login -> login.groups().stream())
        .distinct()
        .sorted()
        .forEach(json::string);
    json.endArray();
  }

  private SecurityAdmin admin() {
    return backend.broker().securityAdmin();
  }

  /** The parser's errors may quote the password, so they are not passed on. */
  private <T> Future<T> read(HttpCall call, String form, Function<JsonFields, T> reader) {
    return call.body(backend, reader)
        .recover(unused -> Future.failedFuture(WebError.badRequest("Send " + form)));
  }

  /** Sends the error response here, because some error codes have their own meaning for users. */
  private static Future<?> explain(HttpCall call, Future<?> change) {
    return change.onFailure(
        cause -> JsonResponses.sendError(call.response(), errorOf(BrokerException.of(cause))));
  }

  private static WebError errorOf(BrokerException cause) {
    return switch (cause.code()) {
      case RESOURCE_NOT_FOUND -> new WebError(404, "unknown_user", cause.getMessage());
      case DUPLICATE_RESOURCE -> new WebError(409, "user_exists", cause.getMessage());
      default -> WebError.of(cause);
    };
  }

  private static Secret passwordIn(JsonFields body) {
    return new Secret(body.require("password").string());
  }

  private static String nameIn(HttpCall call) {
    return call.context().pathParam("user");
  }
}
