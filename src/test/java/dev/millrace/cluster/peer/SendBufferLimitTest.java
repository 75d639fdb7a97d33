package dev.millrace.cluster.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SendBufferLimitTest {
  private final SendBufferLimit backlog = new SendBufferLimit();

  @Test
  void oneHugeMessagePassesAndHoldsUpOnlyOtherLargeOnes() {
    assertThat(backlog.tryAcquire(100 << 20)).isTrue();
    assertThat(backlog.tryAcquire(1 << 20)).isFalse();
    assertThat(backlog.tryAcquire(100)).isTrue();
    backlog.release(100 << 20);
    assertThat(backlog.tryAcquire(1 << 20)).isTrue();
  }

  @Test
  void smallMessagesAreBoundedToo() {
    assertThat(IntStream.range(0, 10_000).filter(unused -> backlog.tryAcquire(1024))).hasSize(8192);
  }
}
