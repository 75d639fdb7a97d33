package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import java.io.IOException;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogDeletionTest {
  private static final int BATCHES = 20;

  /** A power cut keeps a random part of what was not synced, so each step gets several. */
  private static final int CRASHES_PER_STEP = 20;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCrashAtAnyStepLeavesTheWholeLogOrAnEmptyOne(boolean losesPower) throws IOException {
    afterACrashAtEachStep(
        disk -> {},
        losesPower,
        log -> {
          assertThat(log.damage().ranges()).isEmpty();
          assertThat(log.endOffset()).isIn(0L, (long) BATCHES);
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withNoRoomForANameACrashLeavesTheLogsBeginning(boolean losesPower) throws IOException {
    afterACrashAtEachStep(
        disk -> {
          disk.namesNeedRoom(true);
          disk.fill();
        },
        losesPower,
        log -> {});
  }

  /** Whatever is left must start at 0, and be readable up to its end or its reported damage. */
  private static void afterACrashAtEachStep(
      Consumer<FakeDisk> preparation, boolean losesPower, Consumer<Log> check) throws IOException {
    boolean isDeleted = false;
    for (int steps = 0; !isDeleted; steps++) {
      assertThat(steps).as("the deletion ends").isLessThan(100);
      for (int seed = 0; seed < (losesPower ? CRASHES_PER_STEP : 1); seed++) {
        var disk = new FakeDisk(seed);
        LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(1000));
        fixture.append(BATCHES, 100);
        fixture.flush();
        disk.writeBack();
        preparation.accept(disk);

        disk.haltAfter(steps);
        isDeleted = fixture.workers.finish(fixture.log.delete()).succeeded();
        assertThat(disk.exists(fixture.folder)).isNotEqualTo(isDeleted);
        if (losesPower) {
          disk.crash();
        } else {
          disk.kill();
        }
        disk.makeRoom();

        fixture.open();
        assertThat(fixture.log.startOffset()).isZero();
        check.accept(fixture.log);
        long readable = fixture.firstDamagedOffset().orElse(fixture.log.endOffset());
        fixture.await(fixture.log.truncateTo(readable));
        fixture.appended.subList((int) readable, BATCHES).clear();
        fixture.assertHoldsAllAppended();
      }
    }
  }
}
