package dev.millrace.pipe.run;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Fetch;
import dev.millrace.broker.Fetched;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A worker's way to the broker, which lives on a loop, and its way to wait. */
public final class Calls {
  private static final long PATIENCE_S = 60;

  private final Broker broker;
  private final Semaphore nudges = new Semaphore(0);
  private volatile boolean isStopping;

  /** Used on the loop only. */
  private @Nullable Fetch waiting;

  public Calls(Broker broker) {
    this.broker = broker;
  }

  /** Makes the call on the loop, and throws the refusal that it fails with. */
  public <T> T await(Function<Broker, Future<T>> call) {
    return await(call, unwanted -> {});
  }

  /** {@code dispose} gets a result that came after the wait was given up. */
  <T> T await(Function<Broker, Future<T>> call, Consumer<T> dispose) {
    var result = new CompletableFuture<T>();
    broker
        .loop()
        .execute(
            () ->
                Future.succeededFuture(broker)
                    .compose(call)
                    .onSuccess(result::complete)
                    .onFailure(result::completeExceptionally));
    try {
      return result.get(PATIENCE_S, TimeUnit.SECONDS);
    } catch (ExecutionException failed) {
      throw Refusal.of(requireNonNullElse(failed.getCause(), failed));
    } catch (InterruptedException stopped) {
      var unused = result.thenAccept(dispose);
      Thread.currentThread().interrupt();
      throw new Refusal(ErrorCode.REQUEST_TIMED_OUT, "The pipe is being stopped");
    } catch (TimeoutException late) {
      var unused = result.thenAccept(dispose);
      throw new Refusal(ErrorCode.REQUEST_TIMED_OUT, "The broker took too long to answer");
    }
  }

  /** Sleeps, unless there is or comes news for the worker. */
  public void rest(long millis) throws InterruptedException {
    if (nudges.tryAcquire(millis, TimeUnit.MILLISECONDS)) {
      nudges.drainPermits();
    }
  }

  public boolean isStopping() {
    return isStopping;
  }

  public Metadata metadata() {
    return broker.topics().metadata(Principal.NODE);
  }

  /** Only for what any thread may use. */
  Broker broker() {
    return broker;
  }

  /** On the loop. News ends the fetch's wait. */
  Future<List<Fetched>> watch(Fetch fetch) {
    waiting = fetch;
    if (nudges.drainPermits() > 0) {
      fetch.hurry();
    }
    return fetch.result().onComplete(unused -> waiting = null);
  }

  /** On the loop. */
  void nudge() {
    nudges.release();
    if (waiting != null) {
      waiting.hurry();
    }
  }

  /** On the loop. */
  void beginStop() {
    isStopping = true;
    nudge();
  }
}
