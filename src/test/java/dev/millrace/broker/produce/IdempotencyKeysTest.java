package dev.millrace.broker.produce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.record.ProduceRecord;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A key that is used again, for records whose hash has the same first 15 bits. */
class IdempotencyKeysTest {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() {
    broker = new TestBroker(folder).start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void otherRecordsAreRefusedInAnyPartitionAfterCompactionRetentionAndARestart() throws Exception {
    Named kept = broker.raw().topic(2, "compression.type", "lz4");
    Named trimmed = broker.raw().topic(2);
    Named compacted =
        broker.raw().topic(2, "cleanup.policy", "compact", "max.compaction.lag.ms", "1");
    List<Named> topics = List.of(kept, trimmed, compacted);
    for (Named topic : topics) {
      assertThat(post(topic, "once", 0, "first").statusCode()).isEqualTo(200);
    }
    broker.raw().deleteRecords(trimmed, 0, 1);
    post(compacted, "another", 0, "newer");
    RawClient.until(
        () -> !Batches.values(broker.raw().fetch(compacted, 0, 0).records()).contains("first"));
    broker.restart();

    for (Named topic : topics) {
      assertRefused(post(topic, "once", 0, lookalike(0)));
      assertRefused(post(topic, "once", 1, lookalike(1)));
      assertThat(post(topic, "once", 0, "first").body()).contains("\"offset\":0");
      assertThat(broker.raw().values(topic, 1)).isEmpty();
    }
    assertThat(broker.raw().values(kept, 0)).containsExactly("first");
    assertThat(broker.raw().fetch(compacted, 0, 0).highWatermark()).isEqualTo(2);
    assertThat(broker.raw().fetch(trimmed, 0, 1).highWatermark()).isEqualTo(1);
  }

  /** That format has only the 15 bits, so here the stored records decide. */
  @Test
  void aKeyInTheFirstFormatStillDeduplicatesAndSwallowsNothing() throws Exception {
    Named topic = broker.raw().topic(2);
    post(topic, "once", 0, "first");
    broker.stop();
    rewriteInFirstFormat(topic, 2);
    broker.start();

    assertThat(post(topic, "once", 0, "first").body()).contains("\"offset\":0");
    assertRefused(post(topic, "once", 0, lookalike(0)));
    assertThat(broker.raw().values(topic, 0)).containsExactly("first");
  }

  /** Sets the only batch's base sequence, and leaves the producers to be found in the log again. */
  private static void rewriteInFirstFormat(Named topic, int partitionCount) throws Exception {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(it -> it.toString().contains(topic.name())).toList()) {
        if (file.toString().endsWith(".log") && Files.size(file) > 0) {
          ByteBuffer batch = ByteBuffer.wrap(Files.readAllBytes(file)).putInt(53, partitionCount);
          var checksum = new CRC32C();
          checksum.update(batch.array(), 21, batch.capacity() - 21);
          Files.write(file, batch.putInt(17, (int) checksum.getValue()).array());
        } else if (file.endsWith("snapshot") || file.endsWith("checkpoint")) {
          Files.delete(file);
        }
      }
    }
  }

  private static String lookalike(int partition) {
    short first = epochOf(0, "first");
    return IntStream.iterate(0, n -> n + 1)
        .mapToObj(String::valueOf)
        .filter(text -> epochOf(partition, text) == first)
        .findFirst()
        .orElseThrow();
  }

  private static short epochOf(int partition, String text) {
    var record =
        new ProduceRecord(partition, null, "k".getBytes(UTF_8), text.getBytes(UTF_8), List.of());
    return IdempotencyHash.fingerprint(List.of(record)).toWrite(1).epoch();
  }

  private static void assertRefused(HttpResponse<String> response) {
    assertThat(response.body()).contains("already used for other records");
    assertThat(response.statusCode()).isEqualTo(400);
  }

  private static HttpResponse<String> post(Named topic, String key, int partition, String text)
      throws Exception {
    String url = "http://127.0.0.1:%d/v1/topics/%s/records";
    String body = "{\"records\":[{\"partition\":%d,\"key\":\"k\",\"text\":\"%s\"}]}";
    return HTTP.send(
        HttpRequest.newBuilder(URI.create(url.formatted(broker.httpPort(), topic.name())))
            .headers("Content-Type", "application/json", "Idempotency-Key", key)
            .POST(HttpRequest.BodyPublishers.ofString(body.formatted(partition, text)))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }
}
