package dev.millrace.testing;

import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;

class LeakCheckTest {
  @Test
  void aBufferThatIsNeverReleasedIsReported() {
    ByteBufAllocator.DEFAULT.directBuffer(1).touch("left on purpose");

    await()
        .until(
            () ->
                LeakCheck.collect().stream()
                    .anyMatch(report -> report.contains("left on purpose")));
  }
}
