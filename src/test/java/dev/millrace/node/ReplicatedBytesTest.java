package dev.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Certificates;
import dev.millrace.testing.Ports;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two real nodes in this JVM, where a buffer that leaks fails the test. The batches are of every
 * size that travels differently: copied behind the head, as file regions, and past a whole window.
 */
class ReplicatedBytesTest {
  private static final int PARTITIONS = 6;
  private static final List<Integer> SIZES = List.of(1, 100, 5000, 17_000, 70_000, 900_000);

  @TempDir Path root;

  @Test
  void followersHoldTheirLeadersBytes() throws Exception {
    replicate(Map.of());
  }

  @Test
  @Tag("heavy")
  void followersHoldTheirLeadersBytesUnderTls() throws Exception {
    var certificates = new Certificates(root.resolve("tls"));
    replicate(
        Map.of(
            "cluster.tls.ca", certificates.authority().toString(),
            "cluster.tls.cert", certificates.cert().toString(),
            "cluster.tls.key", certificates.key().toString()));
  }

  private void replicate(Map<String, String> settings) throws Exception {
    List<Integer> ports = List.of(Ports.freeBlock(5), Ports.freeBlock(5));
    try (TestBroker one = node(1, ports).with(settings);
        TestBroker two = node(2, ports).with(settings)) {
      var starting = CompletableFuture.runAsync(two::start, job -> new Thread(job).start());
      one.start();
      starting.get();
      var topic =
          new NewTopic("t", PARTITIONS, (short) 2).configs(Map.of("max.message.bytes", "9000000"));
      one.admin().createTopics(List.of(topic)).all().get();

      var producer = one.producer(Map.of("max.request.size", 9_000_000, "linger.ms", 0));
      var random = new Random(1);
      List<Future<?>> writes = new ArrayList<>();
      for (int i = 0; i < 120; i++) {
        int size = i == 60 ? 5 << 20 : SIZES.get(random.nextInt(SIZES.size()));
        String value = "0123456789".repeat(size / 10) + i;
        writes.add(producer.send(new ProducerRecord<>("t", i % PARTITIONS, null, value)));
      }
      for (Future<?> write : writes) {
        write.get();
      }
    }

    for (int partition = 0; partition < PARTITIONS; partition++) {
      assertThat(segment(1, partition)).isNotEmptyFile();
      assertThat(Files.mismatch(segment(1, partition), segment(2, partition))).isEqualTo(-1);
    }
  }

  /** The nodes have different numbers of loops, so each loop has several to talk to. */
  private TestBroker node(int id, List<Integer> ports) {
    return new TestBroker(root.resolve("node-" + id))
        .with("node", id)
        .with("event-loops", id + 1)
        .with("cluster.port", ports.get(id - 1))
        .with("cluster.members", "1@127.0.0.1:" + ports.get(0) + ",2@127.0.0.1:" + ports.get(1));
  }

  private Path segment(int node, int partition) throws IOException {
    try (Stream<Path> topics = Files.list(root.resolve("node-" + node + "/topics"))) {
      return topics
          .filter(folder -> folder.getFileName().toString().startsWith("t-"))
          .findAny()
          .orElseThrow()
          .resolve(partition + "/" + "0".repeat(20) + ".log");
    }
  }
}
