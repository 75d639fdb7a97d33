package dev.millrace.log.util;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CpuThrottlerTest {
  private static final int RECORD_BYTES = 200;
  private static final long RECORD_NANOS = 200;

  private long nowNanos;
  private long waitNanos;
  private int clockReads;
  private int yields;
  private final CpuThrottler throttler =
      new CpuThrottler(
          () -> {
            clockReads++;
            return nowNanos;
          },
          () -> {
            yields++;
            nowNanos += waitNanos;
          });

  @Test
  void smallRecordsShareOneClockRead() {
    workMs(2);

    assertThat(clockReads).isLessThan(10_000 / 25);
    assertThat(yields).isBetween(30, 40);
  }

  @Test
  void oneLargeRecordIsEnoughToYield() {
    nowNanos += 1_000_000;

    throttler.recordWork(1 << 20);

    assertThat(yields).isOne();
  }

  @Test
  void slicesStayShortBesideLiveTraffic() {
    waitNanos = 250_000;

    workMs(10);

    assertThat(yields).isGreaterThan(150);
  }

  @Test
  void onePauseDoesNotLengthenTheNextSlices() {
    waitNanos = 100_000_000;
    while (yields == 0) {
      work();
    }
    waitNanos = 0;

    workMs(1);

    assertThat(yields).isGreaterThan(15);
  }

  @Test
  void theTaskDoesNotStarveBesideThreadsThatWantTheWholeCore() {
    waitNanos = 3_000_000;

    workMs(500);

    assertThat(yields * waitNanos).isLessThan(nowNanos / 2);
  }

  private void workMs(int ms) {
    for (long i = 0; i < ms * 1_000_000L / RECORD_NANOS; i++) {
      work();
    }
  }

  private void work() {
    nowNanos += RECORD_NANOS;
    throttler.recordWork(RECORD_BYTES);
  }
}
