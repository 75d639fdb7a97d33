package dev.millrace.kafka;

import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Kafka's admin client learns of a single node. */
class NodeDescriptionTest {
  private static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker =
        new TestBroker(folder)
            .with("tcp.listeners.inner.port", 0)
            .with("tcp.listeners.inner.advertised", "localhost:29092")
            .start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void itsSettingsNameEveryListener() {
    var node = new ConfigResource(ConfigResource.Type.BROKER, "1");
    Config config = get(broker.admin().describeConfigs(List.of(node)).all()).get(node);

    assertThat(config.get("advertised.listeners").value())
        .isEqualTo("PLAINTEXT://" + broker.bootstrap() + ",INNER://localhost:29092");
    assertThat(config.get("listener.security.protocol.map").value())
        .isEqualTo("PLAINTEXT:PLAINTEXT,INNER:PLAINTEXT");
  }

  @Test
  void itIsAQuorumOfOneWhoseLogGrowsWithTheMetadata() {
    QuorumInfo before = get(broker.admin().describeMetadataQuorum().quorumInfo());
    broker.topic(1);
    QuorumInfo after = get(broker.admin().describeMetadataQuorum().quorumInfo());

    assertThat(after.leaderId()).isEqualTo(1);
    assertThat(after.highWatermark()).isGreaterThan(before.highWatermark());
    assertThat(after.voters())
        .extracting(QuorumInfo.ReplicaState::logEndOffset)
        .containsExactly(after.highWatermark());
  }
}
