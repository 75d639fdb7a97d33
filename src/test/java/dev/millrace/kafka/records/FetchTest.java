package dev.millrace.kafka.records;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Fetches over many partitions, and fetches that wait. */
class FetchTest {
  private static final int PARTITIONS = 24;
  private static final int LONGER_THAN_THE_TEST_MS = 600_000;

  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).with("event-loops", 3).start();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void limitsGiveWhatReadingThePartitionsInTurnWould(long seed) {
    var random = new Random(seed);
    RawClient client = broker.raw();
    Named topic = client.topic(PARTITIONS);
    List<int[]> sizes = new ArrayList<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      sizes.add(random.ints(random.nextInt(6), 200, random.nextBoolean() ? 400 : 8000).toArray());
      for (int size : sizes.get(partition)) {
        client.store(topic, partition, Batches.ofSize(size));
      }
    }
    for (int round = 0; round < 150; round++) {
      List<FetchPartition> asked = new ArrayList<>();
      for (int partition = 0; partition < PARTITIONS; partition++) {
        asked.add(
            fetchAt(partition, random.nextInt(sizes.get(partition).length + 1))
                .setPartitionMaxBytes(limit(random)));
      }
      Collections.shuffle(asked, random);
      var request =
          fetching(topic, asked.toArray(FetchPartition[]::new)).setMaxBytes(limit(random));

      var response = client.wire().call(FetchResponseData.class, request).responses().get(0);

      assertThat(response.partitions().stream().map(partition -> partition.records().sizeInBytes()))
          .as("round %d", round)
          .isEqualTo(inTurn(sizes, asked, request.maxBytes()));
    }
  }

  @Test
  void aVeryWideSessionReachesEveryPartition() {
    RawClient client = broker.raw();
    Named topic = client.topic(600);
    IntStream.range(0, 600).forEach(partition -> client.store(topic, partition, Batches.of("v")));
    var request =
        fetching(
            topic,
            IntStream.range(0, 600).mapToObj(p -> fetchAt(p, 0)).toArray(FetchPartition[]::new));
    var first = client.wire().call(FetchResponseData.class, request.setSessionEpoch(0));
    var second =
        client
            .wire()
            .call(
                FetchResponseData.class,
                fetching(topic).setSessionId(first.sessionId()).setSessionEpoch(1));

    assertThat(
            Stream.of(first, second)
                .flatMap(response -> response.responses().get(0).partitions().stream())
                .filter(partition -> partition.records().sizeInBytes() > 0)
                .map(FetchResponseData.PartitionData::partitionIndex)
                .distinct())
        .hasSize(600);
  }

  @Test
  void aFetchWaitsUntilAllOwnersTogetherHaveMinBytes() {
    RawClient writer = broker.raw();
    Wire reader = broker.wire();
    Named topic = writer.topic(3);
    var request = fetching(topic, fetchAt(0, 0), fetchAt(1, 0), fetchAt(2, 0));
    var sent = reader.send(request.setMinBytes(4000).setMaxWaitMs(LONGER_THAN_THE_TEST_MS), 17);

    IntStream.of(0, 1, 2, 1)
        .forEach(partition -> writer.store(topic, partition, Batches.ofSize(1000)));

    assertThat(reader.receive(FetchResponseData.class, sent).responses().get(0).partitions())
        .extracting(partition -> partition.records().sizeInBytes())
        .containsExactly(1000, 2000, 1000);
  }

  @ParameterizedTest
  @CsvSource({"12,UNKNOWN_TOPIC_OR_PARTITION", "17,UNKNOWN_TOPIC_ID"})
  void aWaitingFetchEndsWhenItsTopicIsDeleted(int version, Errors error) {
    RawClient admin = broker.raw();
    Wire reader = broker.wire();
    Named topic = admin.topic(1);
    var sent =
        reader.send(
            fetching(topic, fetchAt(0, 0)).setMinBytes(1).setMaxWaitMs(LONGER_THAN_THE_TEST_MS),
            version);

    admin.delete(topic);

    var response = RawClient.only(reader.receive(FetchResponseData.class, sent));
    assertThat(Errors.forCode(response.errorCode())).isEqualTo(error);
  }

  @Test
  void aFetchOfOnlyUnknownTopicsDoesNotWait() {
    var request = fetching(new Named("missing", Uuid.ZERO_UUID), fetchAt(0, 0));
    request.setMinBytes(1).setMaxWaitMs(LONGER_THAN_THE_TEST_MS);

    var response = RawClient.only(broker.wire().call(FetchResponseData.class, request, 12));

    assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
  }

  private static int limit(Random random) {
    return random.nextInt(1 << random.nextInt(18));
  }

  /** The bytes from each partition. The first batch found comes whatever its size. */
  private static List<Integer> inTurn(List<int[]> sizes, List<FetchPartition> asked, int maxBytes) {
    List<Integer> taken = new ArrayList<>();
    int total = 0;
    for (FetchPartition partition : asked) {
      int[] batches = sizes.get(partition.partition());
      int room = Math.min(partition.partitionMaxBytes(), maxBytes - total);
      int bytes = 0;
      for (int at = (int) partition.fetchOffset();
          at < batches.length && (bytes + batches[at] <= room || total + bytes == 0);
          at++) {
        bytes += batches[at];
      }
      taken.add(bytes);
      total += bytes;
    }
    return taken;
  }
}
