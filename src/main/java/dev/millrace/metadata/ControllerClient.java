package dev.millrace.metadata;

import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.ControllerRequest.Decided;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.OptionalInt;

/** Asks the controller from any node, through a change of controller if need be. */
public final class ControllerClient {
  private static final long PATIENCE_MS = 5000;
  private static final long ELECTION_POLL_MS = 50;
  private static final long CATCH_UP_POLL_MS = 2;

  private final Loop loop;
  private final Courier courier;
  private final MetadataView view;

  public ControllerClient(Loop loop, Courier courier, MetadataView view) {
    this.loop = loop;
    this.courier = courier;
    this.view = view;
  }

  /** Answers once the change shows on this node too. */
  public <R> Future<R> ask(ControllerRequest<R> request) {
    Promise<R> answer = Promise.promise();
    attempt(request, loop.steadyMs() + PATIENCE_MS, answer);
    return answer.future();
  }

  /** Completes once this node shows all that the controller had decided when asked. */
  public Future<Long> catchUp() {
    return ask(new ControllerRequest.CatchUp());
  }

  /** One try, for a request that its asker repeats until the metadata shows an outcome. */
  public void tell(ControllerRequest<?> request) {
    view.controller().ifPresent(node -> courier.ask(Controller.addressOn(node), request));
  }

  private <R> void attempt(ControllerRequest<R> request, long deadlineMs, Promise<R> answer) {
    OptionalInt controller = view.controller();
    if (controller.isEmpty()) {
      retry(request, deadlineMs, answer);
      return;
    }
    courier
        .ask(Controller.addressOn(controller.getAsInt()), request)
        .onSuccess(decided -> awaitShown(decided, deadlineMs, answer))
        .onFailure(
            failure -> {
              // After any other failure the request may have been carried out.
              if (Refusal.of(failure).code() == ErrorCode.NOT_CONTROLLER) {
                retry(request, deadlineMs, answer);
              } else {
                answer.fail(failure);
              }
            });
  }

  private <R> void retry(ControllerRequest<R> request, long deadlineMs, Promise<R> answer) {
    if (loop.steadyMs() < deadlineMs) {
      loop.after(ELECTION_POLL_MS, () -> attempt(request, deadlineMs, answer));
    } else {
      answer.fail(
          new Refusal(
              ErrorCode.REQUEST_TIMED_OUT,
              "There is no controller: this node cannot reach a majority"));
    }
  }

  private <R> void awaitShown(Decided<R> decided, long deadlineMs, Promise<R> answer) {
    if (view.current().version() >= decided.version() || loop.steadyMs() >= deadlineMs) {
      answer.complete(decided.answer());
    } else {
      loop.after(CATCH_UP_POLL_MS, () -> awaitShown(decided, deadlineMs, answer));
    }
  }
}
