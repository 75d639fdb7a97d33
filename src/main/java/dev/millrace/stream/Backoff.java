package dev.millrace.stream;

import dev.millrace.bus.Loop;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;

/** Which failures of a read pass by themselves, and how long to wait for that. */
final class Backoff {
  private static final long FIRST_DELAY_MS = 10;
  private static final long LONGEST_DELAY_MS = 1000;
  private static final long PATIENCE_MS = 5000;

  private Backoff() {}

  static boolean passes(Throwable failure) {
    return failure instanceof Refusal refusal && refusal.code().passes();
  }

  /** The log moved its start between a look at its bounds and the read. */
  static boolean wasOvertaken(Throwable failure) {
    return failure instanceof Refusal refusal && refusal.code() == ErrorCode.OFFSET_OUT_OF_RANGE;
  }

  static long delayMs(int earlierFailures) {
    return Math.min(FIRST_DELAY_MS << Math.min(earlierFailures, 16), LONGEST_DELAY_MS);
  }

  /** For a call that a client waits on, so it gives up after a few seconds. */
  static <T> Future<T> retry(Loop loop, Supplier<Future<T>> call) {
    Promise<T> result = Promise.promise();
    attempt(loop, call, 0, loop.steadyMs() + PATIENCE_MS, result);
    return result.future();
  }

  private static <T> void attempt(
      Loop loop, Supplier<Future<T>> call, int failures, long deadlineMs, Promise<T> result) {
    call.get()
        .onSuccess(result::complete)
        .onFailure(
            failure -> {
              if (passes(failure) && loop.steadyMs() < deadlineMs) {
                loop.after(
                    delayMs(failures), () -> attempt(loop, call, failures + 1, deadlineMs, result));
              } else {
                result.fail(failure);
              }
            });
  }
}
