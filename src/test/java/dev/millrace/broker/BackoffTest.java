package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.Loop;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackoffTest {
  private final Refusal passing = new Refusal(ErrorCode.NOT_LEADER_OR_FOLLOWER, "moving");

  private final List<Long> pausesMs = new ArrayList<>();

  /** Its timers ring at once, and its clock is the sum of their delays. */
  private final Loop loop =
      (Loop)
          Proxy.newProxyInstance(
              Loop.class.getClassLoader(),
              new Class<?>[] {Loop.class},
              (self, method, arguments) -> {
                if (method.getName().equals("after")) {
                  pausesMs.add((Long) arguments[0]);
                  ((Runnable) arguments[1]).run();
                }
                return elapsedMs();
              });

  @Test
  void ridesOutAPassingFailureWithGrowingPauses() {
    Future<String> result =
        Backoff.retry(
            loop,
            () ->
                pausesMs.size() < 3
                    ? Future.failedFuture(passing)
                    : Future.succeededFuture("read"));
    assertThat(result.result()).isEqualTo("read");
    assertThat(pausesMs).containsExactly(10L, 20L, 40L);
  }

  @Test
  void givesUpAfterFiveSeconds() {
    assertThat(Backoff.retry(loop, () -> Future.failedFuture(passing)).cause()).isSameAs(passing);
    assertThat(elapsedMs()).isBetween(5000L, 6000L);
  }

  @Test
  void doesNotRepeatALastingFailure() {
    var lasting = new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "deleted");
    assertThat(Backoff.retry(loop, () -> Future.failedFuture(lasting)).cause()).isSameAs(lasting);
    assertThat(pausesMs).isEmpty();
  }

  private long elapsedMs() {
    return pausesMs.stream().mapToLong(ms -> ms).sum();
  }
}
