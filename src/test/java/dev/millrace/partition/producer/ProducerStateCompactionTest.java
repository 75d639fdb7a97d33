package dev.millrace.partition.producer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.BatchFilter;
import dev.millrace.record.RecordContents;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class ProducerStateCompactionTest {
  @Test
  void theHeadersThatStayGiveACopyTheSameProducersAndKeys() {
    var original = new ProducerStateManager();
    List<Batch> log = new ArrayList<>();
    log.add(batch(IdempotencyKeyWrite.producerId(1), 3, 0));
    log.add(batch(Batch.NO_PRODUCER, 0, 1));
    for (int sequence = 0; sequence < 20; sequence++) {
      log.add(batch(7, sequence, log.size()));
    }
    log.forEach(batch -> original.apply(batch, 0));

    Predicate<Batch> needed = original.neededHeaders();
    List<Batch> emptied =
        log.stream()
            .filter(needed)
            .map(batch -> BatchFilter.retain(batch, record -> false))
            .toList();
    var copy = new ProducerStateManager();
    emptied.forEach(batch -> copy.apply(batch, 0));

    assertThat(emptied).extracting(Batch::baseSequence).containsExactly(3, 14, 15, 16, 17, 18, 19);
    assertThat(copy.snapshot()).isEqualTo(original.snapshot());
  }

  private static Batch batch(long producerId, int sequence, long offset) {
    var message = new RecordContents(1000 + offset, new byte[1], new byte[1], List.of());
    Batch batch =
        Batch.of(new BatchBuilder().producer(producerId, (short) 0, sequence).add(message).build());
    batch.assignOffset(offset, 0);
    return batch;
  }
}
