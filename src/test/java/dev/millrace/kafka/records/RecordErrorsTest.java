package dev.millrace.kafka.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A refused batch's response blames the records that are at fault (KIP-467). */
class RecordErrorsTest {
  private static final byte[] KEY = {1};
  private static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @ParameterizedTest
  @CsvSource({"none, 8", "gzip, 9", "none, 13"})
  void eachInvalidRecordIsListedInOrderAndABadTimestampDecidesTheCode(String codec, int version) {
    Named topic = broker.raw().topic(1, "cleanup.policy", "compact");
    var sound = new SimpleRecord(5, KEY, KEY);
    var keyless = new SimpleRecord(5, (byte[]) null, KEY);
    var early = new SimpleRecord(Long.MAX_VALUE, KEY, KEY);
    var request = RawClient.production(topic, 0, Batches.in(codec, sound, keyless, early, keyless));

    var response = RawClient.only(broker.wire().call(ProduceResponseData.class, request, version));

    assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.INVALID_TIMESTAMP);
    assertThat(response.recordErrors())
        .extracting(BatchIndexAndErrorMessage::batchIndex)
        .containsExactly(1, 2, 3);
    assertThat(response.recordErrors().get(0).batchIndexErrorMessage()).contains("no key");
    assertThat(response.recordErrors().get(1).batchIndexErrorMessage()).contains("after.max.ms");
    assertThat(broker.raw().values(topic, 0)).isEmpty();
  }

  @Test
  void kafkasProducerTellsTheCulpritFromItsNeighbour() {
    String topic = broker.topic(1, "cleanup.policy", "compact");
    var producer = broker.producer(Map.of("linger.ms", 10_000));
    var neighbour = producer.send(new ProducerRecord<>(topic, "k", "sound"));
    var culprit = producer.send(new ProducerRecord<>(topic, "keyless"));
    producer.flush();

    assertThatThrownBy(culprit::get).hasCauseInstanceOf(InvalidRecordException.class);
    assertThatThrownBy(neighbour::get).hasCauseExactlyInstanceOf(KafkaException.class);
  }

  @Test
  void aBatchWithTooManyToListIsRefusedAsAWhole() {
    Named topic = broker.raw().topic(1, "cleanup.policy", "compact");
    var keyless = Collections.nCopies(20_001, new SimpleRecord(5, (byte[]) null, KEY));

    var response =
        broker.raw().produce(topic, 0, Batches.in("gzip", keyless.toArray(SimpleRecord[]::new)));

    assertThat(response.recordErrors()).isEmpty();
    assertThat(response.errorMessage()).contains("Record 0 has no key");
  }
}
