package dev.millrace.broker.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetriesTest {
  private final BrokerException retriable =
      new BrokerException(ErrorCode.NOT_LEADER_OR_FOLLOWER, "moving");

  private final List<Long> delaysMs = new ArrayList<>();

  /** Its timers ring at once, and its clock is the sum of their delays. */
  private final Loop loop =
      (Loop)
          Proxy.newProxyInstance(
              Loop.class.getClassLoader(),
              new Class<?>[] {Loop.class},
              (self, method, arguments) -> {
                if (method.getName().equals("after")) {
                  delaysMs.add((Long) arguments[0]);
                  ((Runnable) arguments[1]).run();
                }
                return elapsedMs();
              });

  @Test
  void retriesARetriableFailureWithGrowingDelays() {
    Future<String> result =
        Retries.retry(
            loop,
            () ->
                delaysMs.size() < 3
                    ? Future.failedFuture(retriable)
                    : Future.succeededFuture("read"));
    assertThat(result.result()).isEqualTo("read");
    assertThat(delaysMs).containsExactly(10L, 20L, 40L);
  }

  @Test
  void givesUpAfterFiveSeconds() {
    assertThat(Retries.retry(loop, () -> Future.failedFuture(retriable)).cause())
        .isSameAs(retriable);
    assertThat(elapsedMs()).isBetween(5000L, 6000L);
  }

  @Test
  void doesNotRetryAPermanentFailure() {
    var permanent = new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "deleted");
    assertThat(Retries.retry(loop, () -> Future.failedFuture(permanent)).cause())
        .isSameAs(permanent);
    assertThat(delaysMs).isEmpty();
  }

  private long elapsedMs() {
    return delaysMs.stream().mapToLong(ms -> ms).sum();
  }
}
