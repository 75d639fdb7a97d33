package dev.millrace.broker;

import dev.millrace.bus.Loop;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Which failures pass by themselves, and how long to wait for that. */
public final class Backoff {
  private static final long FIRST_DELAY_MS = 10;
  private static final long LONGEST_DELAY_MS = 1000;
  private static final long PATIENCE_MS = 5000;

  private Backoff() {}

  public static boolean passes(Throwable failure) {
    return failure instanceof Refusal refusal && refusal.code().passes();
  }

  /** The log moved its start between a look at its bounds and the read. */
  public static boolean wasOvertaken(Throwable failure) {
    return failure instanceof Refusal refusal && refusal.code() == ErrorCode.OFFSET_OUT_OF_RANGE;
  }

  public static long delayMs(int earlierFailures) {
    return Math.min(FIRST_DELAY_MS << Math.min(earlierFailures, 16), LONGEST_DELAY_MS);
  }

  /** For a call that a client waits on, so it gives up after a few seconds. */
  public static <T> Future<T> retry(Loop loop, Supplier<Future<T>> call) {
    return retry(loop, call, () -> true);
  }

  /** Gives up early, with the last failure, once another try {@code isWanted} no more. */
  static <T> Future<T> retry(Loop loop, Supplier<Future<T>> call, BooleanSupplier isWanted) {
    long deadlineMs = loop.steadyMs() + PATIENCE_MS;
    return retryWhile(loop, call, () -> loop.steadyMs() < deadlineMs && isWanted.getAsBoolean());
  }

  /** With no limit on time. */
  public static <T> Future<T> retryWhile(
      Loop loop, Supplier<Future<T>> call, BooleanSupplier isWanted) {
    Promise<T> result = Promise.promise();
    attempt(loop, call, 0, isWanted, result);
    return result.future();
  }

  private static <T> void attempt(
      Loop loop,
      Supplier<Future<T>> call,
      int failures,
      BooleanSupplier isWanted,
      Promise<T> result) {
    Attempt.of(call)
        .onSuccess(result::complete)
        .onFailure(
            failure -> {
              if (!passes(failure) || !isWanted.getAsBoolean()) {
                result.fail(failure);
                return;
              }
              loop.after(
                  delayMs(failures),
                  () -> {
                    if (isWanted.getAsBoolean()) {
                      attempt(loop, call, failures + 1, isWanted, result);
                    } else {
                      result.fail(failure);
                    }
                  });
            });
  }
}
