package dev.millrace.broker.rpc;

import dev.millrace.bus.Loop;
import dev.millrace.model.Backoff;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Retries calls that fail with a retriable error, with exponential backoff. */
public final class Retries {
  private static final Backoff BACKOFF = new Backoff(10, 1000);
  private static final long TIMEOUT_MS = 5000;

  private Retries() {}

  public static boolean isRetriable(Throwable failure) {
    return failure instanceof BrokerException error && error.code().isRetriable();
  }

  /** Whether the log start offset moved between a look at the log's bounds and the read. */
  public static boolean isOffsetOutOfRange(Throwable failure) {
    return failure instanceof BrokerException error
        && error.code() == ErrorCode.OFFSET_OUT_OF_RANGE;
  }

  public static long delayMs(int earlierFailures) {
    return BACKOFF.delayMs(earlierFailures);
  }

  /** For a call that a client waits on, so it gives up after a few seconds. */
  public static <T> Future<T> retry(Loop loop, Supplier<Future<T>> call) {
    return retry(loop, call, () -> true);
  }

  /** Gives up early, with the last failure, once {@code shouldRetry} is false. */
  public static <T> Future<T> retry(
      Loop loop, Supplier<Future<T>> call, BooleanSupplier shouldRetry) {
    long deadlineMs = loop.monotonicMs() + TIMEOUT_MS;
    return retryWhile(
        loop, call, () -> loop.monotonicMs() < deadlineMs && shouldRetry.getAsBoolean());
  }

  /** Retries for as long as {@code shouldRetry} is true, with no timeout. */
  public static <T> Future<T> retryWhile(
      Loop loop, Supplier<Future<T>> call, BooleanSupplier shouldRetry) {
    Promise<T> result = Promise.promise();
    attempt(loop, call, 0, shouldRetry, result);
    return result.future();
  }

  private static <T> void attempt(
      Loop loop,
      Supplier<Future<T>> call,
      int failures,
      BooleanSupplier shouldRetry,
      Promise<T> result) {
    Futures.attempt(call)
        .onSuccess(result::complete)
        .onFailure(
            failure -> {
              if (!isRetriable(failure) || !shouldRetry.getAsBoolean()) {
                result.fail(failure);
                return;
              }
              loop.after(
                  delayMs(failures),
                  () -> {
                    if (shouldRetry.getAsBoolean()) {
                      attempt(loop, call, failures + 1, shouldRetry, result);
                    } else {
                      result.fail(failure);
                    }
                  });
            });
  }
}
