package dev.millrace.web.rest;

import dev.millrace.group.api.GroupRequest.Delete;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.From;
import dev.millrace.stream.Start;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Places;
import io.vertx.core.Future;

/** Moving a group's offsets, and deleting a group. */
public final class GroupChanges {
  private record Move(String topic, From to, boolean dryRun) {}

  private final Backend backend;

  public GroupChanges(Backend backend) {
    this.backend = backend;
  }

  public Future<Void> move(Call call) {
    return call.body(backend, GroupChanges::readMove)
        .compose(
            move ->
                backend.topic(call.who(), move.topic()).compose(topic -> move(call, topic, move)))
        .compose(
            start ->
                call.reply(
                    200,
                    json ->
                        json.offsets("offsets", start.offsets()).offsets("ends", start.ends())));
  }

  public Future<Void> delete(Call call) {
    return backend
        .broker()
        .groups()
        .ask(call.who(), new Delete(call.context().pathParam("group")))
        .onSuccess(unused -> call.response().setStatusCode(204).end());
  }

  /** A partition that is left out of given offsets stays where it is. */
  private Future<Start> move(Call call, Topic topic, Move move) {
    Future<Start> found =
        move.to() instanceof From.Offsets given
            ? backend.streams().resolve(call.who(), topic, given.offsets().keySet(), given)
            : backend.streams().resolve(call.who(), topic, move.to());
    String group = call.context().pathParam("group");
    return move.dryRun()
        ? found
        : found.compose(
            start ->
                backend
                    .broker()
                    .groups()
                    .move(call.who(), group, topic, start.offsets())
                    .map(start));
  }

  private static Move readMove(JsonFields body) {
    JsonValue place = body.allow("topic", "to", "dryRun").require("to");
    From to = Places.from(place);
    if (to instanceof From.Snapshot) {
      throw place.refuse("cannot be a snapshot, which is not a place");
    }
    return new Move(
        body.require("topic").string(), to, body.find("dryRun").map(JsonValue::bool).orElse(false));
  }
}
