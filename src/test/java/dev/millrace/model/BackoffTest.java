package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BackoffTest {
  private final Backoff backoff = new Backoff(10, 75);

  @Test
  void theDelayDoublesWithEachFailureUpToTheMaximum() {
    assertThat(IntStream.range(0, 5).mapToLong(backoff::delayMs))
        .containsExactly(10L, 20L, 40L, 75L, 75L);
  }

  @Test
  void theLastDelayGivesTheSameSequenceAsTheCount() {
    assertThat(LongStream.iterate(0, backoff::nextDelayMs).limit(6))
        .containsExactly(0L, 10L, 20L, 40L, 75L, 75L);
  }

  @Test
  void noNumberOfFailuresOverflows() {
    assertThat(IntStream.range(3, 200).mapToLong(backoff::delayMs)).containsOnly(75L);
    assertThat(backoff.delayMs(Integer.MIN_VALUE)).isEqualTo(75);
    assertThat(backoff.nextDelayMs(Long.MAX_VALUE)).isEqualTo(75);
  }

  @Test
  void aBackoffThatCannotGrowIsRejected() {
    assertThatIllegalArgumentException().isThrownBy(() -> new Backoff(0, 10));
    assertThatIllegalArgumentException().isThrownBy(() -> new Backoff(10, 9));
  }
}
