package dev.millrace.metadata;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.WorkerPools;
import dev.millrace.metadata.Controller.Decision;
import dev.millrace.metadata.ControllerRequest.AddPartitions;
import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.ControllerRequest.ReserveProducerIds;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decide, store, publish, answer. Requests that arrive during a flush are decided together, each
 * seeing those before it, and share the next flush.
 */
public final class ControllerVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(ControllerVerticle.class);

  private record Waiting<R>(Function<Metadata, Decision<R>> decide, Promise<R> answer) {}

  private final Address address;
  private final Controller controller;
  private final Journal journal;
  private final MetadataView view;
  private final WorkerPools pools;
  private List<Waiting<?>> waiting = new ArrayList<>();
  private boolean busy;

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private Loop loop;

  public ControllerVerticle(
      int node, Controller controller, Journal journal, MetadataView view, WorkerPools pools) {
    this.address = addressOn(node);
    this.controller = controller;
    this.journal = journal;
    this.view = view;
    this.pools = pools;
  }

  public static Address addressOn(int node) {
    return new Address(node, "controller");
  }

  @Override
  public Future<?> start() {
    loop = new Loop(context, pools);
    var courier = new Courier(loop, address);
    serve(courier, CreateTopic.class, controller::create);
    serve(courier, AddPartitions.class, controller::addPartitions);
    serve(courier, ChangeSettings.class, controller::changeSettings);
    serve(courier, DeleteTopic.class, controller::delete);
    serve(courier, ReserveProducerIds.class, controller::reserve);
    view.publish(journal.loaded());
    return submit(metadata -> new Decision<>(controller.start(metadata), true))
        // A node that has data must start on a full disk too, to serve it and to delete some.
        .recover(
            full ->
                view.current().isFormed() ? Future.succeededFuture() : Future.failedFuture(full))
        .compose(unused -> courier.open());
  }

  private <R, Q extends ControllerRequest<R>> void serve(
      Courier courier, Class<Q> type, BiFunction<Metadata, Q, Decision<R>> rule) {
    courier.serve(type, request -> submit(metadata -> rule.apply(metadata, request)));
  }

  private <R> Future<R> submit(Function<Metadata, Decision<R>> decide) {
    Promise<R> answer = Promise.promise();
    waiting.add(new Waiting<>(decide, answer));
    if (!busy) {
      busy = true;
      loop.endOfTurn(this::decideWaiting);
    }
    return answer.future();
  }

  private void decideWaiting() {
    List<Waiting<?>> round = waiting;
    waiting = new ArrayList<>();
    Metadata next = view.current().copy();
    List<Change> changes = new ArrayList<>();
    Promise<Void> stored = Promise.promise();
    round.forEach(request -> decide(request, next, changes, stored.future()));
    store(changes, next)
        .onComplete(
            outcome -> {
              stored.handle(outcome);
              busy = !waiting.isEmpty();
              if (busy) {
                loop.endOfTurn(this::decideWaiting);
              }
            });
  }

  /** Even a refusal waits for the flush, since it may rest on a change that is then not stored. */
  private static <R> void decide(
      Waiting<R> request, Metadata next, List<Change> changes, Future<Void> stored) {
    try {
      Decision<R> decision = request.decide().apply(next);
      decision.changes().forEach(next::apply);
      changes.addAll(decision.changes());
      stored.map(decision.answer()).onComplete(request.answer());
    } catch (RuntimeException refusal) {
      stored.<R>compose(unused -> Future.failedFuture(refusal)).onComplete(request.answer());
    }
  }

  private Future<Void> store(List<Change> changes, Metadata next) {
    if (changes.isEmpty()) {
      return Future.succeededFuture();
    }
    return loop.diskWorkers()
        .<Void>run(
            () -> {
              journal.append(changes, next);
              return null;
            })
        .onSuccess(unused -> view.publish(next))
        .recover(
            failure -> {
              String message = "The metadata could not be stored: " + failure.getMessage();
              LOG.warn(message);
              return Future.failedFuture(new Refusal(ErrorCode.KAFKA_STORAGE_ERROR, message));
            });
  }
}
