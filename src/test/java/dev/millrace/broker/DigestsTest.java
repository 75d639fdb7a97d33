package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.model.Principal;
import dev.millrace.record.Header;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Logs hold these hashes, so a release that changed them would store a repeat twice. */
class DigestsTest {
  @Test
  void aKeysProducerIdNeverChanges() {
    var topic = new Topic(new UUID(1, 2), "t", List.of(), TopicSettings.DEFAULTS);

    assertThat(Digests.producerId(Principal.user("ann", "", 0), topic, "clé"))
        .isEqualTo(0x637f611f1f9f6817L);
  }

  @Test
  void aRequestsFingerprintNeverChanges() {
    List<Draft> drafts =
        List.of(
            new Draft(3, 1000L, new byte[] {1}, new byte[] {2}, List.of(new Header("h", null))),
            new Draft(null, null, null, new byte[0], List.of()));

    assertThat(Digests.fingerprint(drafts)).isEqualTo((short) 9914);
  }
}
