package dev.millrace.kafka.records;

import static dev.millrace.testing.RawClient.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the batches get that an idempotent producer sent behind one that met a passing fault. */
class PipelinedProduceTest {
  private static final int VERSION_WITH_NAMES = 9;

  private final FakeDisk disk = new FakeDisk(1);

  @AutoClose
  private final TestBroker broker = new TestBroker(Path.of("/data")).withDisk(disk).start();

  private final RawClient client = broker.raw();
  private final RawClient other = broker.raw();
  private final long producer = client.producerId();

  @Test
  void theyGetItsErrorSoThatNoClientRaisesItsEpoch() {
    Named topic = client.topic(1);
    assertThat(send(topic, 0)).isEqualTo(Errors.NONE);
    failOnAFullDisk(topic, 1);

    assertThat(send(topic, 2)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    assertThat(send(topic, 3)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);

    assertStoredInOrder(topic, 4);
  }

  @Test
  void aProducerThatGivesTheFailedBatchUpIsToldOfTheGap() {
    Named topic = client.topic(1);
    assertThat(send(topic, 0)).isEqualTo(Errors.NONE);
    failOnAFullDisk(topic, 1);

    assertThat(send(topic, 2)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    assertThat(send(topic, 2)).isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
  }

  /** librdkafka would take the second batch's acknowledgement for the first one's too. */
  @Test
  void noneOvertakesAProducersFirstBatch() {
    assertThat(send(new Named("new", Uuid.ZERO_UUID), 0))
        .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    Named topic = other.create("new", 1);

    assertThat(send(topic, 1)).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);

    assertStoredInOrder(topic, 2);
  }

  @Test
  void aFirstBatchIsTakenThoughThePartitionFirstHeardOfTheSecond() {
    assertThat(send(new Named("new", Uuid.ZERO_UUID), 0))
        .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    Named topic = other.create("new", 1);
    failOnAFullDisk(topic, 1);

    assertStoredInOrder(topic, 2);
  }

  private void failOnAFullDisk(Named topic, int sequence) {
    Named probe = other.topic(1);
    disk.fill();
    until(
        () ->
            String.valueOf(other.produce(probe, 0, Batches.of("probe")).errorMessage())
                .contains("disk is full"));
    assertThat(send(topic, sequence)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    disk.makeRoom();
    until(() -> other.produce(probe, 0, Batches.of("probe")).errorCode() == 0);
  }

  private void assertStoredInOrder(Named topic, int count) {
    IntStream.range(0, count).forEach(n -> assertThat(send(topic, n)).isEqualTo(Errors.NONE));
    assertThat(client.values(topic, 0))
        .isEqualTo(IntStream.range(0, count).mapToObj(n -> "v" + n).toList());
  }

  private Errors send(Named topic, int sequence) {
    var request =
        RawClient.production(topic, 0, Batches.fromProducer(producer, 0, sequence, "v" + sequence));
    var response = client.wire().call(ProduceResponseData.class, request, VERSION_WITH_NAMES);
    return Errors.forCode(RawClient.only(response).errorCode());
  }
}
