package dev.millrace.web.rest;

import dev.millrace.broker.PipeReport;
import dev.millrace.broker.PipeRequest;
import dev.millrace.json.JsonFields;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.PipeJson;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import io.vertx.core.Future;
import java.util.List;

/** Declaring, steering and describing pipes. */
public final class PipeRoutes {
  private final Backend backend;

  public PipeRoutes(Backend backend) {
    this.backend = backend;
  }

  public Future<Void> list(Call call) {
    return ask(call, new PipeRequest.ListAll())
        .compose(
            pipes ->
                call.reply(
                    200, json -> json.objects("pipes", pipes, each -> PipeJson.write(json, each))));
  }

  public Future<Void> create(Call call) {
    return call.body(backend, body -> declaration(call, body.require("name").string(), body, false))
        .compose(request -> answer(call, 201, request));
  }

  public Future<Void> replace(Call call) {
    return call.body(backend, body -> declaration(call, nameIn(call), body, true))
        .compose(request -> answer(call, 200, request));
  }

  public Future<Void> describe(Call call) {
    return answer(call, 200, new PipeRequest.Describe(nameIn(call)));
  }

  public Future<Void> steer(Call call, PipeRequest.Action action) {
    return answer(call, 200, new PipeRequest.Steer(nameIn(call), action));
  }

  public Future<Void> delete(Call call) {
    return ask(call, new PipeRequest.Delete(nameIn(call)))
        .onSuccess(unused -> call.response().setStatusCode(204).end())
        .mapEmpty();
  }

  private static PipeRequest declaration(Call call, String name, JsonFields body, boolean replace) {
    if (body.find("name").filter(given -> !given.string().equals(name)).isPresent()) {
      throw Problem.badRequest("A pipe cannot be given another name");
    }
    return new PipeRequest.Declare(name, call.who(), PipeJson.readFields(body), replace);
  }

  private Future<Void> answer(Call call, int status, PipeRequest request) {
    return ask(call, request)
        .compose(pipes -> call.reply(status, json -> PipeJson.write(json, pipes.get(0))));
  }

  /** Refuses at once where the code means something of its own for pipes. */
  private Future<List<PipeReport>> ask(Call call, PipeRequest request) {
    return backend
        .broker()
        .pipes()
        .ask(call.who(), request)
        .onFailure(why -> Replies.refuse(call.response(), problemOf(Refusal.of(why))));
  }

  private static Problem problemOf(Refusal why) {
    return switch (why.code()) {
      case RESOURCE_NOT_FOUND -> new Problem(404, "unknown_pipe", why.getMessage());
      case DUPLICATE_RESOURCE -> new Problem(409, "pipe_exists", why.getMessage());
      case POLICY_VIOLATION -> new Problem(403, "forbidden", why.getMessage());
      default -> Problem.of(why);
    };
  }

  private static String nameIn(Call call) {
    return call.context().pathParam("pipe");
  }
}
