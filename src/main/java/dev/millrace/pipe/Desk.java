package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.PipeReport;
import dev.millrace.broker.PipeRequest.Declare;
import dev.millrace.broker.PipeRequest.Delete;
import dev.millrace.broker.PipeRequest.Describe;
import dev.millrace.broker.PipeRequest.ListAll;
import dev.millrace.broker.PipeRequest.Steer;
import dev.millrace.bus.Courier;
import dev.millrace.config.Config;
import dev.millrace.json.JsonValue;
import dev.millrace.metadata.ControllerRequest.SwapPipe;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Ids;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.define.Definitions;
import dev.millrace.pipe.run.Job;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Answers the front ends. A change is made in the metadata, which every node follows. */
final class Desk {
  private static final int MOST_TRIES = 5;

  private final Broker broker;
  private final Config config;
  private final MetadataView view;
  private final Roster roster;
  private final Reports reports;

  Desk(Broker broker, Config config, MetadataView view, Roster roster, Reports reports) {
    this.broker = broker;
    this.config = config;
    this.view = view;
    this.roster = roster;
    this.reports = reports;
  }

  void serve(Courier courier) {
    courier.serve(ListAll.class, request -> reports.of(roster.all()));
    courier.serve(Describe.class, request -> describe(request.name()));
    courier.serve(
        Declare.class,
        request ->
            change(request.name(), before -> declare(request, before), MOST_TRIES)
                .compose(unused -> describe(request.name())));
    courier.serve(
        Steer.class,
        request ->
            change(request.name(), before -> steer(request, before), MOST_TRIES)
                .compose(unused -> describe(request.name())));
    courier.serve(Delete.class, request -> delete(request.name()));
  }

  /** The pipe may have been made through another node a moment ago. */
  private Future<List<PipeReport>> describe(String name) {
    return (roster.find(name) == null ? catchUp() : Future.<Void>succeededFuture())
        .compose(unused -> reports.of(List.of(require(name))));
  }

  private Future<Optional<StoredPipe>> declare(Declare request, StoredPipe before) {
    String name = request.name();
    StoredPipe.Declared earlier = request.replace() ? requireFromApi(name, before) : null;
    if (earlier == null && (roster.find(name) != null || before.declared() != null)) {
      throw new Refusal(ErrorCode.DUPLICATE_RESOURCE, "There already is a pipe named " + name);
    }
    Principal who = request.owner();
    var declared =
        new StoredPipe.Declared(
            earlier == null ? Ids.random() : earlier.id(),
            new Principal(who.kind(), who.name(), who.host(), who.sinceMs(), null, null),
            request.fields());
    Definition pipe = Definitions.ofApi(name, declared);
    Job.requireRights(broker.authorizer(), who, pipe);
    List<Definition> others = roster.all().stream().map(LocalPipe::definition).toList();
    // Even an unchanged definition starts a pipe that has failed.
    StoredPipe base =
        earlier == null ? StoredPipe.untouched(name) : before.paused() ? before : before.resume();
    return broker
        .loop()
        .backgroundWorkers()
        .run(
            () -> {
              Declarations.check(pipe, others, config);
              return Optional.of(base.with(declared));
            });
  }

  private Future<Optional<StoredPipe>> steer(Steer request, StoredPipe before) {
    LocalPipe pipe = require(request.name());
    return switch (request.action()) {
      case PAUSE -> Future.succeededFuture(Optional.of(before.pause()));
      case RESUME -> Future.succeededFuture(Optional.of(before.resume()));
      case RESEND -> resend(pipe, before).map(Optional::of);
    };
  }

  private Future<StoredPipe> resend(LocalPipe local, StoredPipe before) {
    Definition pipe = local.definition();
    String name = pipe.deadLetters();
    Topic topic = name == null ? null : view.current().find(name);
    if (topic == null) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST,
          "Pipe "
              + pipe.name()
              + (name == null ? " has no dead-letters topic" : " has no dead letters"));
    }
    broker.authorizer().require(local.owner(), Operation.READ, Resource.topic(topic.name()));
    // Not the stable end, which another pipe's open transaction may hold before this one's letters.
    return Reports.all(
            IntStream.range(0, topic.partitions().size())
                .mapToObj(
                    index ->
                        broker
                            .reads()
                            .status(Principal.NODE, topic.partition(index))
                            .map(log -> log.bounds().highWatermark()))
                .toList())
        .map(ends -> before.resend(topic.id(), ends));
  }

  private Future<List<PipeReport>> delete(String name) {
    return change(
            name,
            before -> {
              requireFromApi(name, before);
              return Future.succeededFuture(Optional.empty());
            },
            MOST_TRIES)
        .onSuccess(unused -> new Leftovers(broker, roster, name).delete())
        .map(List.of());
  }

  /** Decides on the newest metadata, and again if that has changed meanwhile. Empty deletes. */
  private Future<Void> change(
      String name, Function<StoredPipe, Future<Optional<StoredPipe>>> rule, int triesLeft) {
    return catchUp()
        .compose(
            unused -> {
              roster.review();
              StoredPipe before = view.current().pipes().get(name);
              return rule.apply(before == null ? StoredPipe.untouched(name) : before)
                  .compose(
                      after ->
                          broker.pipes().store(new SwapPipe(name, before, after.orElse(null))));
            })
        .compose(
            isStored -> {
              roster.review();
              if (!isStored && triesLeft == 1) {
                throw new Refusal(ErrorCode.REQUEST_TIMED_OUT, "Others keep changing pipe " + name);
              }
              return isStored ? Future.succeededFuture() : change(name, rule, triesLeft - 1);
            });
  }

  private Future<Void> catchUp() {
    return broker.topics().catchUp().onSuccess(unused -> roster.review());
  }

  private LocalPipe require(String name) {
    LocalPipe pipe = roster.find(name);
    if (pipe == null) {
      throw unknown(name);
    }
    return pipe;
  }

  private StoredPipe.Declared requireFromApi(String name, StoredPipe stored) {
    LocalPipe pipe = roster.find(name);
    if (pipe != null && pipe.definition().isFromFile()) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST,
          "Pipe " + name + " is declared in the config file; change it there, or pause it");
    }
    StoredPipe.Declared declared = stored.declared();
    if (declared == null) {
      throw unknown(name);
    }
    return declared;
  }

  private static Refusal unknown(String name) {
    return new Refusal(
        ErrorCode.RESOURCE_NOT_FOUND, "There is no pipe named " + JsonValue.quote(name));
  }
}
