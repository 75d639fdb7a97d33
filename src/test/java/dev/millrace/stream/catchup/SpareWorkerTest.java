package dev.millrace.stream.catchup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class SpareWorkerTest {
  @Test
  void itIsLentOnceAtATimeAndOnlyWhileNothingIsWritten() {
    var written = new AtomicLong();
    var replicated = new AtomicLong();
    var spare = new SpareWorker(written::get, replicated::get);
    assertThat(spare.tryTake(0)).isTrue();
    assertThat(spare.tryTake(1)).isFalse();
    spare.release();

    written.incrementAndGet();
    assertThat(spare.tryTake(5000)).isFalse();
    assertThat(spare.tryTake(5099)).isFalse();
    assertThat(spare.tryTake(5100)).isTrue();
    spare.release();

    replicated.incrementAndGet();
    assertThat(spare.tryTake(6000)).isFalse();
    assertThat(spare.tryTake(7100)).isFalse();
  }
}
