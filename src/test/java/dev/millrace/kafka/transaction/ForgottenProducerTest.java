package dev.millrace.kafka.transaction;

import static dev.millrace.testing.RawClient.until;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.RawTransactor;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A partition that has forgotten a producer has no marker left to tell a late write by. */
class ForgottenProducerTest {
  @Test
  void aLateWriteOpensNoTransaction(@TempDir Path folder) {
    try (var broker = new TestBroker(folder).with("producers.expiry-ms", 1).start()) {
      RawClient client = broker.raw();
      Named topic = client.topic(1);
      var producer = new RawTransactor(client.wire(), "id");
      until(() -> producer.init(60_000, 5) == 0);
      RawTransactor late = producer.copy();
      assertThat(producer.write(topic, 0, 0, "a", 13)).isZero();
      assertThat(producer.end(true, 5)).isZero();
      var partition = new TopicPartition(topic.name(), 0);
      until(
          () ->
              get(broker.admin().describeProducers(List.of(partition)).partitionResult(partition))
                  .activeProducers()
                  .isEmpty());

      assertThat(late.write(topic, 0, 0, "a", 13)).isEqualTo(Errors.INVALID_PRODUCER_EPOCH.code());
      assertThat(client.offsetAt(topic, 0, -1).offset()).isEqualTo(2);
    }
  }
}
