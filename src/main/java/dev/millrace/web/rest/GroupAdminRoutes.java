package dev.millrace.web.rest;

import dev.millrace.group.api.GroupRequest.DeleteGroup;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.web.common.OffsetJson;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Future;

/** Resets a group's offsets, and deletes a group. */
public final class GroupAdminRoutes {
  private record OffsetReset(String topic, StartPosition to, boolean dryRun) {}

  private final WebBackend backend;

  public GroupAdminRoutes(WebBackend backend) {
    this.backend = backend;
  }

  public Future<Void> reset(HttpCall call) {
    return call.body(backend, GroupAdminRoutes::readReset)
        .compose(
            reset ->
                backend
                    .topic(call.principal(), reset.topic())
                    .compose(topic -> reset(call, topic, reset)))
        .compose(
            start ->
                call.respond(
                    200,
                    json ->
                        json.offsets("offsets", start.offsets()).offsets("ends", start.ends())));
  }

  public Future<Void> delete(HttpCall call) {
    return backend
        .broker()
        .groups()
        .call(call.principal(), new DeleteGroup(call.context().pathParam("group")))
        .onSuccess(unused -> call.response().setStatusCode(204).end());
  }

  /** With explicit offsets, a partition that is left out keeps its offset. */
  private Future<StartOffsets> reset(HttpCall call, Topic topic, OffsetReset reset) {
    Future<StartOffsets> found =
        reset.to() instanceof StartPosition.Offsets given
            ? backend
                .subscriptions()
                .resolve(call.principal(), topic, given.offsets().keySet(), given)
            : backend.subscriptions().resolve(call.principal(), topic, reset.to());
    String group = call.context().pathParam("group");
    return found.compose(
        start ->
            backend
                .broker()
                .groupMover()
                .move(call.principal(), group, topic, start.offsets(), reset.dryRun())
                .map(start));
  }

  private static OffsetReset readReset(JsonFields body) {
    JsonValue position = body.allow("topic", "to", "dryRun").require("to");
    StartPosition to = OffsetJson.from(position);
    if (to instanceof StartPosition.Snapshot || to instanceof StartPosition.View) {
      throw position.refuse("cannot be a snapshot or a view, which is not a place");
    }
    return new OffsetReset(
        body.require("topic").string(), to, body.find("dryRun").map(JsonValue::bool).orElse(false));
  }
}
