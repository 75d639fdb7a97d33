package dev.millrace.cluster.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BacklogTest {
  private final Backlog backlog = new Backlog();

  @Test
  void oneHugeMessagePassesAndHoldsUpOnlyOtherLargeOnes() {
    assertThat(backlog.admit(100 << 20)).isTrue();
    assertThat(backlog.admit(1 << 20)).isFalse();
    assertThat(backlog.admit(100)).isTrue();
    backlog.release(100 << 20);
    assertThat(backlog.admit(1 << 20)).isTrue();
  }

  @Test
  void smallMessagesAreBoundedToo() {
    assertThat(IntStream.range(0, 10_000).filter(unused -> backlog.admit(1024))).hasSize(8192);
  }
}
