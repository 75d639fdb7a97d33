package dev.millrace.metadata;

import dev.millrace.bus.Loop;
import dev.millrace.metadata.ControllerRequest.Decided;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;

/**
 * Decide, store, answer. Requests that arrive while an entry is being stored are decided together,
 * each seeing those before it, and share the next entry. An entry counts only on top of the version
 * that it was decided on, so a controller that has been replaced can do no harm.
 */
final class Decisions {
  private record Waiting<R>(Function<Revision, R> rule, Promise<Decided<R>> answer) {}

  private final Loop loop;
  private final int node;
  private final MetadataView view;
  private final MetadataLog log;
  private List<Waiting<?>> waiting = new ArrayList<>();
  private boolean busy;

  Decisions(Loop loop, int node, MetadataView view, MetadataLog log) {
    this.loop = loop;
    this.node = node;
    this.view = view;
    this.log = log;
  }

  boolean isInCharge() {
    return view.controller().equals(OptionalInt.of(node));
  }

  <R> Future<Decided<R>> submit(Function<Revision, R> rule) {
    Promise<Decided<R>> answer = Promise.promise();
    waiting.add(new Waiting<>(rule, answer));
    if (!busy) {
      busy = true;
      loop.endOfTurn(this::decideWaiting);
    }
    return answer.future();
  }

  private void decideWaiting() {
    List<Waiting<?>> round = waiting;
    waiting = new ArrayList<>();
    if (!isInCharge()) {
      busy = false;
      round.forEach(request -> request.answer().fail(notInCharge()));
      return;
    }
    var revision = new Revision(view.current());
    Promise<Long> stored = Promise.promise();
    round.forEach(request -> decide(request, revision, stored.future()));
    store(revision)
        .onComplete(
            outcome ->
                loop.execute(
                    () -> {
                      stored.handle(outcome);
                      busy = !waiting.isEmpty();
                      if (busy) {
                        loop.endOfTurn(this::decideWaiting);
                      }
                    }));
  }

  /** Even a refusal waits for the entry, since it may rest on a change that is then not stored. */
  private static <R> void decide(Waiting<R> request, Revision revision, Future<Long> stored) {
    try {
      R answer = request.rule().apply(revision);
      stored.map(version -> new Decided<>(answer, version)).onComplete(request.answer());
    } catch (RuntimeException failure) {
      Refusal refusal = Refusal.of(failure);
      stored
          .<Decided<R>>compose(unused -> Future.failedFuture(refusal))
          .onComplete(request.answer());
    }
  }

  private Future<Long> store(Revision revision) {
    List<Change> changes = revision.changes();
    if (changes.isEmpty()) {
      return Future.succeededFuture(revision.version() - 1);
    }
    return log.append(MetadataView.entryOf(changes))
        .compose(
            applied ->
                applied
                    ? Future.succeededFuture(revision.version())
                    : Future.failedFuture(notInCharge()));
  }

  private Refusal notInCharge() {
    return new Refusal(ErrorCode.NOT_CONTROLLER, "Node " + node + " is not the controller");
  }
}
