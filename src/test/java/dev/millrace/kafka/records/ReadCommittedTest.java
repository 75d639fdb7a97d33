package dev.millrace.kafka.records;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.listing;
import static dev.millrace.testing.RawClient.only;
import static org.apache.kafka.common.requests.ListOffsetsRequest.LATEST_TIMESTAMP;
import static org.apache.kafka.common.requests.ListOffsetsRequest.MAX_TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadCommittedTest {
  private static final byte UNCOMMITTED = 0;
  private static final byte COMMITTED = 1;

  @AutoClose static TestBroker broker;
  private static KafkaProducer<String, String> producer;

  private final RawClient client = broker.raw();
  private final Named topic = client.topic(1);

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
    producer = broker.producer(Map.of("transactional.id", "t", "retry.backoff.ms", 10));
    producer.initTransactions();
  }

  @Test
  void aFetchSleepsThroughAnOpenTransactionAndWakesWithAllThatItHeldBack() throws IOException {
    begin(1);
    Wire reader = broker.wire();
    var sent = reader.send(committedFrom(0).setMinBytes(3000).setMaxWaitMs(600_000), 17);
    client.store(topic, 0, Batches.ofSize(3000));
    assertThat(client.fetch(topic, 0, 0).lastStableOffset()).isZero();
    assertThat(reader.hasAnswer()).isFalse();

    producer.abortTransaction();
    var response = only(reader.receive(FetchResponseData.class, sent));
    assertThat(response.lastStableOffset()).isEqualTo(3);
    assertThat(response.records().sizeInBytes()).isGreaterThan(3000);
    assertThat(response.abortedTransactions())
        .extracting(AbortedTransaction::firstOffset)
        .containsExactly(0L);
    assertThat(client.fetch(topic, 0, 0).abortedTransactions()).isNull();
    assertThat(only(reader.call(FetchResponseData.class, committedFrom(3))).abortedTransactions())
        .isEmpty();
  }

  @Test
  void aSessionPastAnOpenTransactionIsQuietUntilThatEnds() {
    begin(1);
    client.store(topic, 0, Batches.of("v"));
    var first = client.wire().call(FetchResponseData.class, committedFrom(2).setSessionEpoch(0));
    assertThat(only(first).lastStableOffset()).isZero();
    var next = fetching(topic).setIsolationLevel(COMMITTED).setSessionId(first.sessionId());
    assertThat(client.wire().call(FetchResponseData.class, next.setSessionEpoch(1)).responses())
        .isEmpty();

    producer.commitTransaction();
    next.setSessionEpoch(2).setMinBytes(1).setMaxWaitMs(600_000);
    assertThat(only(client.wire().call(FetchResponseData.class, next)).lastStableOffset())
        .isEqualTo(3);
  }

  @Test
  void offsetsAreListedUpToTheLastStableOneOnlyForThoseWhoAsk() {
    long soon = System.currentTimeMillis() + 600_000;
    begin(soon);
    producer.commitTransaction();
    begin(soon + 1);

    assertThat(offsetAt(LATEST_TIMESTAMP, COMMITTED)).isEqualTo(2);
    assertThat(offsetAt(LATEST_TIMESTAMP, UNCOMMITTED)).isEqualTo(3);
    assertThat(offsetAt(soon + 1, COMMITTED)).isEqualTo(-1);
    assertThat(offsetAt(soon + 1, UNCOMMITTED)).isEqualTo(2);
    assertThat(offsetAt(MAX_TIMESTAMP, COMMITTED)).isZero();
    assertThat(offsetAt(MAX_TIMESTAMP, UNCOMMITTED)).isEqualTo(2);
    producer.abortTransaction();
  }

  private void begin(long timestamp) {
    producer.beginTransaction();
    TestBroker.get(producer.send(new ProducerRecord<>(topic.name(), 0, timestamp, "k", "v")));
  }

  private FetchRequestData committedFrom(long offset) {
    return fetching(topic, fetchAt(0, offset)).setIsolationLevel(COMMITTED);
  }

  private long offsetAt(long time, byte isolation) {
    var request =
        listing(topic, new ListOffsetsPartition().setTimestamp(time)).setIsolationLevel(isolation);
    var response = client.wire().call(ListOffsetsResponseData.class, request);
    return response.topics().get(0).partitions().get(0).offset();
  }
}
