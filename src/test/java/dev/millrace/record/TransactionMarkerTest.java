package dev.millrace.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.List;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransactionMarkerTest {
  private static final TransactionMarker MARKER = new TransactionMarker(7, (short) 2, true, 4, 55);

  @Test
  void itsRecordHasTheseBytes() {
    ByteBuf batch = MARKER.toBatch(1000);

    assertThat(ByteBufUtil.hexDump(Batch.of(batch).body()))
        .isEqualTo(
            "46000000"
                + ("08" + "00000001")
                + ("0c" + "000000000004")
                + ("02" + "10" + "6465636973696f6e" + "12" + "010000000000000037"));
    assertThat(TransactionMarker.of(Batch.of(batch))).isEqualTo(MARKER);
  }

  @ParameterizedTest
  @CsvSource({"3,6,9", "4,5,9", "4,6,8"})
  void aFieldThatIsCutShortIsRefused(int key, int value, int decision) {
    var headers = List.of(new Header("decision", new byte[decision]));
    var message = new RecordContents(1000, new byte[key], new byte[value], headers);
    Batch batch = Batch.of(new BatchBuilder().control().add(message).build());

    assertThatThrownBy(() -> TransactionMarker.of(batch))
        .isInstanceOf(BrokerException.class)
        .hasMessageContaining("holds no marker");
  }

  @Test
  void kafkaReadsItAsItsOwn() {
    var batch = MemoryRecords.readableRecords(MARKER.toBatch(1000).nioBuffer()).firstBatch();

    batch.ensureValid();
    assertThat(batch.isControlBatch() && batch.isTransactional()).isTrue();
    assertThat(EndTransactionMarker.deserialize(batch.iterator().next()))
        .isEqualTo(new EndTransactionMarker(ControlRecordType.COMMIT, 4));
  }
}
