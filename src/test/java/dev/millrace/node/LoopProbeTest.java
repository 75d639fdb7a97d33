package dev.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.util.concurrent.Uninterruptibles;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class LoopProbeTest {
  @Test
  void aBlockedLoopShowsAsDelay() {
    Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    try {
      List<Duration> delays = new CopyOnWriteArrayList<>();
      vertx.deployVerticle(new LoopProbe(nanos -> delays.add(Duration.ofNanos(nanos)))).await();
      await().untilAsserted(() -> assertThat(delays).anyMatch(delay -> delay.toMillis() < 100));
      delays.clear();
      vertx.runOnContext(unused -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(300)));
      await().untilAsserted(() -> assertThat(delays).anyMatch(delay -> delay.toMillis() >= 200));
    } finally {
      vertx.close().await();
    }
  }
}
