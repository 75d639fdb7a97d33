package dev.millrace.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.StartupException;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.Message;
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

  private final Producers producers = new Producers();

  @Test
  void format1IsWritten() {
    producers.apply(batch(), 9);

    assertThat(HexFormat.of().formatHex(producers.snapshot())).isEqualTo(FORMAT_1);
  }

  @Test
  void format1IsRead() {
    producers.restore(HexFormat.of().parseHex(FORMAT_1));

    assertThat(producers.find(7).originalOf(batch()).baseOffset()).isEqualTo(100);
  }

  @Test
  void aLaterFormatStopsTheStart() {
    assertThatThrownBy(() -> producers.restore(new byte[] {99}))
        .isInstanceOf(StartupException.class)
        .hasMessageContaining("later release");
  }

  private static Batch batch() {
    var builder = new BatchBuilder().producer(7, (short) 2, 5);
    Batch batch = Batch.of(builder.add(new Message(1000, null, null, List.of())).build());
    batch.place(100, 0);
    return batch;
  }
}
