package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A process is killed at each step of a truncation, the next one appends, and the power fails
 * before a flush. Batches that the second process did not see must not come back.
 */
class LogInterruptedTruncationTest {
  private static final int VALUE_BYTES = 100;
  private static final int OUTCOMES_PER_STEP = 40;

  private interface Truncation {
    /** Halts the disk after this many operations of the truncation. */
    void run(LogFixture fixture, FakeDisk disk, int operations) throws IOException;
  }

  @ParameterizedTest
  @ValueSource(longs = {3, 5, 10, 11})
  void truncatedBatchesStayGone(long offset) throws IOException {
    killAtEachStep(
        (fixture, disk, operations) -> {
          fixture.append(14, VALUE_BYTES);
          fixture.flush();
          disk.haltAfter(operations);
          fixture.workers.finish(fixture.log.truncateTo(offset));
        });
  }

  /** The checkpoint and its snapshot end where the tail is torn, as they do after a clean stop. */
  @ParameterizedTest
  @ValueSource(ints = {1, 4, 5})
  void batchesBehindATornOneStayGone(int flushed) throws IOException {
    killAtEachStep(
        (fixture, disk, operations) -> {
          fixture.append(flushed, VALUE_BYTES);
          fixture.close();
          fixture.open().append(8, VALUE_BYTES);
          long position = (long) (flushed % 5) * fixture.appended.get(0).size();
          fixture.flip(fixture.segment(flushed / 5 * 5L), position + 80, 1);
          disk.writeBack();
          disk.kill();
          disk.haltAfter(operations);
          fixture.tryOpen();
        });
  }

  private static void killAtEachStep(Truncation truncation) throws IOException {
    boolean interrupted = true;
    for (int operations = 0; interrupted; operations++) {
      for (int outcome = 0; outcome < OUTCOMES_PER_STEP; outcome++) {
        // Small seeds would all make the same first choice.
        var disk = new FakeDisk(outcome * 0x9E3779B97F4A7C15L);
        LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(1000));
        truncation.run(fixture, disk, operations);
        interrupted = disk.isHalted();
        disk.kill();
        fixture.epoch++;
        fixture.open().append(1, VALUE_BYTES);
        List<ByteBuf> held = fixture.readFrom(0);
        disk.crash();

        assertThat(held)
            .as("killed after %d operations", operations)
            .startsWith(fixture.open().readFrom(0).toArray(ByteBuf[]::new));
      }
    }
  }
}
