package dev.millrace.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.PartitionId;
import dev.millrace.record.RecordContents;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These bytes are on users' disks: they may be added to, but never changed. */
class TransactionLogFormatTest {
  private static final String KEY = "01 00000001 74";

  private final TransactionLogFormat layout = new TransactionLogFormat();

  @ParameterizedTest
  @CsvSource({
    "EMPTY,00",
    "ONGOING,01",
    "PREPARE_COMMIT,02",
    "PREPARE_ABORT,03",
    "COMPLETE_COMMIT,04",
    "COMPLETE_ABORT,05"
  })
  void metadataInEachPhase(TransactionPhase phase, String hex) {
    var parts =
        new TransactionParticipants(Set.of(new PartitionId(new UUID(9, 10), 11)), Set.of("g"));
    assertStoredAs(
        new TransactionMetadata(
            new ProducerIdAndEpoch(1, (short) 2),
            new ProducerIdAndEpoch(3, (short) 4),
            5,
            phase,
            6,
            7,
            8,
            parts),
        "00 0000000000000001 0002 01 0000000000000003 0004 00000005"
            + hex
            + "0000000000000006 0000000000000007 0000000000000008"
            + "00000001 0000000000000009 000000000000000a 0000000b 00000001 00000001 67");
  }

  @Test
  void aNewIdAndItsTombstone() {
    assertStoredAs(
        TransactionMetadata.empty(new ProducerIdAndEpoch(1, (short) 0), null, 5, 7),
        "00 0000000000000001 0000 00 00000005 00 ffffffffffffffff 0000000000000007"
            + "0000000000000000 00000000 00000000");
    assertStoredAs(null, null);
  }

  @Test
  void whatALaterReleaseWroteIsNeverPassedOver() {
    assertThatThrownBy(() -> layout.decode(bytes(KEY), bytes("01")))
        .hasMessageContaining("version 1");
    assertThatThrownBy(() -> layout.decode(bytes("02"), null)).hasMessageContaining("key kind 2");
  }

  private void assertStoredAs(TransactionMetadata metadata, String value) {
    var entry = new TransactionLogRecord("t", metadata);
    RecordContents stored = layout.encode(entry, 0);
    assertThat(stored.key()).isEqualTo(bytes(KEY));
    assertThat(stored.value()).isEqualTo(bytes(value));
    assertThat(layout.decode(bytes(KEY), bytes(value))).isEqualTo(entry);
  }

  private static byte[] bytes(String hex) {
    return hex == null ? null : HexFormat.of().parseHex(hex.replace(" ", ""));
  }
}
