package dev.millrace.broker.produce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Logs hold these hashes, so a release that changed them would store a repeat twice. */
class IdempotencyHashTest {
  @Test
  void aKeysProducerIdNeverChanges() {
    var topic = new Topic(new UUID(1, 2), "t", List.of(), TopicSettings.DEFAULTS);

    assertThat(IdempotencyHash.producerId(Principal.user("ann", "", 0), topic, "clé"))
        .isEqualTo(0x637f611f1f9f6817L);
  }

  @Test
  void aRequestsFingerprintNeverChanges() {
    List<ProduceRecord> records =
        List.of(
            new ProduceRecord(
                3, 1000L, new byte[] {1}, new byte[] {2}, List.of(new Header("h", null))),
            new ProduceRecord(null, null, null, new byte[0], List.of()));

    assertThat(IdempotencyHash.fingerprint(records).toWrite(5))
        .isEqualTo(new IdempotencyKeyWrite((short) 9914, 1633003742));
  }

  @Test
  void everyOneOfTheFingerprintsBitsTellsRequestsApart() {
    for (long hash : new long[] {0, -1, 0x1234_5678_9abc_def0L}) {
      IdempotencyKeyWrite write = new RequestFingerprint(hash).toWrite(1);

      assertThat(write.sequence()).isPositive();
      assertThat(new RequestFingerprint(hash).partitionCountOf(write, 100_000)).hasValue(1);
      for (int bit = 0; bit < 45; bit++) {
        assertThat(new RequestFingerprint(hash ^ 1L << bit).partitionCountOf(write, 1)).isEmpty();
      }
    }
  }
}
