package dev.millrace.web.registry;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.rest.HttpCall;
import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.function.BiFunction;

/** The registry's routes, and one loop's handlers for them. */
public final class RegistryRoutes {
  public record Route(
      HttpMethod method,
      String path,
      BiFunction<RegistryRoutes, RegistryCall, Future<Void>> action) {}

  private static final String SUBJECT = "/subjects/:subject";
  private static final String VERSIONS = SUBJECT + "/versions";
  private static final String VERSION = VERSIONS + "/:version";
  private static final String ID = "/schemas/ids/:id";

  public static final List<Route> ALL =
      List.of(
          new Route(GET, "/subjects", (it, call) -> it.subjects.list(call)),
          new Route(POST, SUBJECT, (it, call) -> it.subjects.lookUp(call)),
          new Route(DELETE, SUBJECT, (it, call) -> it.subjects.delete(call)),
          new Route(GET, SUBJECT + "/metadata", (it, call) -> it.subjects.byMetadata(call)),
          new Route(GET, VERSIONS, (it, call) -> it.subjects.versions(call)),
          new Route(POST, VERSIONS, (it, call) -> it.subjects.register(call)),
          new Route(GET, VERSION, (it, call) -> it.subjects.version(call)),
          new Route(DELETE, VERSION, (it, call) -> it.subjects.delete(call)),
          new Route(GET, VERSION + "/schema", (it, call) -> it.subjects.text(call)),
          new Route(GET, VERSION + "/referencedby", (it, call) -> it.subjects.referrers(call)),
          new Route(POST, "/compatibility" + VERSIONS, (it, call) -> it.subjects.check(call)),
          new Route(POST, "/compatibility" + VERSION, (it, call) -> it.subjects.check(call)),
          new Route(GET, "/schemas", (it, call) -> it.schemas.list(call)),
          new Route(GET, "/schemas/types", (it, call) -> it.schemas.types(call)),
          new Route(GET, ID, (it, call) -> it.schemas.byId(call)),
          new Route(GET, ID + "/schema", (it, call) -> it.schemas.text(call)),
          new Route(GET, ID + "/subjects", (it, call) -> it.schemas.subjects(call)),
          new Route(GET, ID + "/versions", (it, call) -> it.schemas.versions(call)),
          new Route(GET, "/contexts", (it, call) -> it.schemas.contexts(call)),
          new Route(GET, "/config", (it, call) -> it.settings.config(call)),
          new Route(PUT, "/config", (it, call) -> it.settings.setConfig(call)),
          new Route(DELETE, "/config", (it, call) -> it.settings.resetConfig(call)),
          new Route(GET, "/config/:subject", (it, call) -> it.settings.config(call)),
          new Route(PUT, "/config/:subject", (it, call) -> it.settings.setConfig(call)),
          new Route(DELETE, "/config/:subject", (it, call) -> it.settings.resetConfig(call)),
          new Route(GET, "/mode", (it, call) -> it.settings.mode(call)),
          new Route(PUT, "/mode", (it, call) -> it.settings.setMode(call)),
          new Route(GET, "/mode/:subject", (it, call) -> it.settings.mode(call)),
          new Route(PUT, "/mode/:subject", (it, call) -> it.settings.setMode(call)),
          new Route(DELETE, "/mode/:subject", (it, call) -> it.settings.resetMode(call)));

  private final SubjectRoutes subjects;
  private final SchemaRoutes schemas;
  private final SettingRoutes settings;

  public RegistryRoutes(WebBackend backend) {
    subjects = new SubjectRoutes(backend);
    schemas = new SchemaRoutes(backend.broker().schemas());
    settings = new SettingRoutes(backend);
  }

  /** Never fails: an error becomes the response. */
  public Future<Void> run(Route route, HttpCall http) {
    var call = new RegistryCall(http);
    return Futures.attempt(() -> route.action().apply(this, call))
        .onFailure(call::fail)
        .otherwiseEmpty();
  }
}
