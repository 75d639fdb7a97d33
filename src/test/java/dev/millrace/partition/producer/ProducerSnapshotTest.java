package dev.millrace.partition.producer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.StartupException;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.record.TransactionMarker;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProducerSnapshotTest {
  private static final String FORMAT_1 =
      "01"
          + "0000000000000007"
          + "0002"
          + "00000006"
          + "0000000000000009"
          + "01"
          + "00000005"
          + "00000000"
          + "0000000000000064"
          + "00000000000003e8";

  /** Offset 100 was aborted by a marker at 101, and a transaction is open from 102. */
  private static final String FORMAT_2 =
      "02"
          + "0000000000000066"
          + ("00000001" + "0000000000000064" + "0000000000000065")
          + ("0000000000000000" + "0000000000000000")
          + ("00000001" + "0000000000000007" + "0000000000000064" + "0000000000000065")
          + ("0000000000000007" + "0003" + "00000001" + "0000000000000009")
          + ("01" + "00000000" + "00000000" + "0000000000000066" + "00000000000003e8")
          + ("0000000000000066" + "0000000000000037")
          + ("0000000000000065" + "00000000000007d0" + "00000004");

  private final ProducerStateManager producers = new ProducerStateManager();

  @Test
  void format1IsWritten() {
    producers.apply(batch(), 9);

    assertThat(HexFormat.of().formatHex(producers.snapshot())).isEqualTo(FORMAT_1);
  }

  @Test
  void format1IsRead() {
    producers.restore(HexFormat.of().parseHex(FORMAT_1));

    assertThat(producers.find(7).findDuplicate(batch()).baseOffset()).isEqualTo(100);
  }

  @Test
  void format2IsWrittenAndRead() {
    Batch marker = Batch.of(new TransactionMarker(7, (short) 3, false, 4, 55).toBatch(2000));
    marker.assignOffset(101, 0);
    producers.apply(batch(new BatchBuilder().producer(7, (short) 2, 5).transactional(), 100), 9);
    producers.apply(marker, 9);
    producers.apply(batch(new BatchBuilder().producer(7, (short) 3, 0).transactional(), 102), 9);
    assertThat(HexFormat.of().formatHex(producers.snapshot())).isEqualTo(FORMAT_2);

    var restored = new ProducerStateManager();
    restored.restore(HexFormat.of().parseHex(FORMAT_2));
    assertThat(restored.find(7)).isEqualTo(producers.find(7));
    assertThat(restored.aborts()).isEqualTo(producers.aborts());
    assertThat(restored.firstUnstableOffset()).isEqualTo(100);
  }

  @Test
  void aTruncatedSnapshotIsRejected() {
    producers.apply(batch(), 1);
    byte[] whole = producers.snapshot();

    assertThatThrownBy(() -> producers.restore(Arrays.copyOf(whole, whole.length - 1)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("cut short");
  }

  @Test
  void aLaterFormatStopsTheStart() {
    assertThatThrownBy(() -> producers.restore(new byte[] {99}))
        .isInstanceOf(StartupException.class)
        .hasMessageContaining("later release");
  }

  private static Batch batch() {
    return batch(new BatchBuilder().producer(7, (short) 2, 5), 100);
  }

  private static Batch batch(BatchBuilder builder, long offset) {
    Batch batch = Batch.of(builder.add(new RecordContents(1000, null, null, List.of())).build());
    batch.assignOffset(offset, 0);
    return batch;
  }
}
