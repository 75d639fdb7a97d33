package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.pipe.PipeReport;
import dev.millrace.broker.pipe.PipeRequest.Adopt;
import dev.millrace.broker.pipe.PipeRequest.Control;
import dev.millrace.broker.pipe.PipeRequest.Declare;
import dev.millrace.broker.pipe.PipeRequest.Delete;
import dev.millrace.broker.pipe.PipeRequest.Describe;
import dev.millrace.broker.pipe.PipeRequest.ListAll;
import dev.millrace.broker.pipe.PipeRequest.ListCoordinated;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Config;
import dev.millrace.json.JsonValue;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.CompareAndSetPipe;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Ids;
import dev.millrace.model.Principal;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.definition.PipeDefinitionParser;
import dev.millrace.pipe.runtime.TaskContext;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Handles the requests that list, declare, pause, resume and delete pipes. A change is stored in
 * the metadata, which every node follows.
 */
final class PipeRequestHandler {
  private static final int MAX_ATTEMPTS = 5;

  private final Broker broker;
  private final Config config;
  private final MetadataView view;
  private final PipeManager pipeManager;
  private final PipeReporter reporter;

  PipeRequestHandler(
      Broker broker,
      Config config,
      MetadataView view,
      PipeManager pipeManager,
      PipeReporter reporter) {
    this.broker = broker;
    this.config = config;
    this.view = view;
    this.pipeManager = pipeManager;
    this.reporter = reporter;
  }

  void serve(RpcEndpoint rpc) {
    rpc.serve(ListAll.class, request -> reporter.report(pipeManager.all()));
    rpc.serve(ListCoordinated.class, request -> reporter.reportCoordinated());
    rpc.serve(Describe.class, request -> describe(request.name()));
    rpc.serve(
        Declare.class,
        request ->
            update(request.name(), before -> declare(request, before), MAX_ATTEMPTS)
                .compose(unused -> describe(request.name())));
    rpc.serve(
        Control.class,
        request ->
            update(request.name(), before -> applyAction(request, before), MAX_ATTEMPTS)
                .compose(unused -> describe(request.name())));
    rpc.serve(
        Adopt.class,
        request ->
            update(request.name(), before -> adopt(request, before), MAX_ATTEMPTS)
                .compose(unused -> describe(request.name())));
    rpc.serve(Delete.class, request -> delete(request.name()));
  }

  /**
   * Catches up with the metadata if the pipe is unknown, as it may just have been made elsewhere.
   */
  private Future<List<PipeReport>> describe(String name) {
    return (pipeManager.find(name) == null ? catchUp() : Future.<Void>succeededFuture())
        .compose(unused -> reporter.report(List.of(require(name))));
  }

  private Future<Optional<StoredPipe>> declare(Declare request, StoredPipe before) {
    String name = request.name();
    StoredPipe.Declared earlier = request.replace() ? requireFromApi(name, before) : null;
    if (earlier == null && (pipeManager.find(name) != null || before.declared() != null)) {
      throw new BrokerException(
          ErrorCode.DUPLICATE_RESOURCE, "There already is a pipe named " + name);
    }
    Principal owner = request.owner();
    var declared =
        new StoredPipe.Declared(
            earlier == null ? Ids.random() : earlier.id(),
            owner.withoutCredential(),
            request.fields());
    PipeDefinition pipe = PipeDefinitionParser.fromApi(name, declared);
    TaskContext.authorize(broker.authorizer(), owner, pipe);
    List<PipeDefinition> others = pipeManager.all().stream().map(LocalPipe::definition).toList();
    // Even an unchanged definition starts a pipe that has failed.
    StoredPipe base =
        earlier == null ? StoredPipe.initial(name) : before.paused() ? before : before.resume();
    return broker
        .loop()
        .backgroundWorkers()
        .run(
            () -> {
              PipeValidator.validate(pipe, others, config);
              return Optional.of(base.with(declared));
            });
  }

  private Future<Optional<StoredPipe>> adopt(Adopt request, StoredPipe before) {
    Map<String, String> fields = requireFromApi(request.name(), before).fields();
    return declare(new Declare(request.name(), request.owner(), fields, true), before);
  }

  private Future<Optional<StoredPipe>> applyAction(Control request, StoredPipe before) {
    LocalPipe pipe = require(request.name());
    return switch (request.action()) {
      case PAUSE -> Future.succeededFuture(Optional.of(before.pause()));
      case RESUME -> Future.succeededFuture(Optional.of(before.resume()));
      case RESEND -> resend(pipe, before).map(Optional::of);
    };
  }

  private Future<StoredPipe> resend(LocalPipe local, StoredPipe before) {
    PipeDefinition pipe = local.definition();
    String name = pipe.deadLetters();
    Topic topic = name == null ? null : view.current().find(name);
    if (topic == null) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "Pipe "
              + pipe.name()
              + (name == null ? " has no dead-letters topic" : " has no dead letters"));
    }
    broker.authorizer().require(local.owner(), Operation.READ, Resource.topic(topic.name()));
    // Not the last stable offset: another pipe's open transaction may hold that below this pipe's
    // dead letters.
    return PipeReporter.all(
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
    return update(
            name,
            before -> {
              requireFromApi(name, before);
              return Future.succeededFuture(Optional.empty());
            },
            MAX_ATTEMPTS)
        .onSuccess(unused -> new DeletedPipeCleaner(broker, pipeManager, name).delete())
        .map(List.of());
  }

  /**
   * Compares and swaps on the newest metadata, and retries on a conflict. An empty result deletes
   * the pipe.
   */
  private Future<Void> update(
      String name, Function<StoredPipe, Future<Optional<StoredPipe>>> decide, int attemptsLeft) {
    return catchUp()
        .compose(
            unused -> {
              pipeManager.reconcile();
              StoredPipe before = view.current().pipes().get(name);
              return decide
                  .apply(before == null ? StoredPipe.initial(name) : before)
                  .compose(
                      after ->
                          broker
                              .pipes()
                              .store(new CompareAndSetPipe(name, before, after.orElse(null))));
            })
        .compose(
            isStored -> {
              pipeManager.reconcile();
              if (!isStored && attemptsLeft == 1) {
                throw new BrokerException(
                    ErrorCode.REQUEST_TIMED_OUT, "Others keep changing pipe " + name);
              }
              return isStored ? Future.succeededFuture() : update(name, decide, attemptsLeft - 1);
            });
  }

  private Future<Void> catchUp() {
    return broker.topics().catchUp().onSuccess(unused -> pipeManager.reconcile());
  }

  private LocalPipe require(String name) {
    LocalPipe pipe = pipeManager.find(name);
    if (pipe == null) {
      throw unknown(name);
    }
    return pipe;
  }

  private StoredPipe.Declared requireFromApi(String name, StoredPipe stored) {
    LocalPipe pipe = pipeManager.find(name);
    if (pipe != null && pipe.definition().isFromFile()) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "Pipe " + name + " is declared in the config file; change it there, or pause it");
    }
    StoredPipe.Declared declared = stored.declared();
    if (declared == null) {
      throw unknown(name);
    }
    return declared;
  }

  private static BrokerException unknown(String name) {
    return new BrokerException(
        ErrorCode.RESOURCE_NOT_FOUND, "There is no pipe named " + JsonValue.quote(name));
  }
}
