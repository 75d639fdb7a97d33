package dev.millrace.node;

import static dev.millrace.testing.PipeApi.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.testing.Cli;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A single node whose files are emptied or put back from a backup, some of them or all. */
class OlderFilesTest {
  private static final Path DATA = Path.of("/data");
  private static final Path TOPICS = DATA.resolve("topics");
  private static final Path JOURNAL = DATA.resolve("metadata.journal");

  private final FakeDisk disk = new FakeDisk(1);
  private final TestBroker broker = new TestBroker(DATA).withDisk(disk).start();
  private final String topic = broker.topic(1);

  @AfterEach
  void stop() {
    broker.close();
  }

  @Test
  @Tag("heavy")
  void anEmptiedFolderWaitsForAnOperatorAndNoReaderSkipsWhatComesThen() throws IOException {
    List.of("a", "b", "c").forEach(this::write);
    broker.stop();
    disk.deleteTree(topicFolder().resolve("0"));
    broker.start();
    var web = new PipeApi(broker.httpPort());
    String records = "/v1/topics/" + topic + "/records";

    assertThat(web.call("POST", records, "{'records':[{'value':0}]}").text())
        .contains("millrace cluster elect " + topic + " --partition 0 --unclean");

    new Cli(broker.bootstrap())
        .run("cluster", "elect", topic, "--partition", "0", "--unclean")
        .ok();
    assertThat(write("d")).isEqualTo(10_000_000_003L);
    broker.restart();
    assertThat(write("e")).isEqualTo(10_000_000_004L);
    var consumer = broker.consumer(Map.of("auto.offset.reset", "latest"));
    consumer.assign(List.of(new TopicPartition(topic, 0)));
    consumer.seek(new TopicPartition(topic, 0), 3);
    List<String> read = new ArrayList<>();
    eventually(
        () -> {
          for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(100))) {
            read.add(record.value());
          }
          assertThat(read).containsExactly("d", "e");
        });
    assertThat(web.call("GET", records, null).json(200).get("records")).hasSize(2);
    assertThat(web.call("GET", records + "?last=5", null).json(200).get("records")).hasSize(2);
  }

  @Test
  void anOldCopyOfTheLogsWaitsUntilTheCurrentOneIsBack() throws IOException {
    write("a");
    broker.stop();
    FakeDisk old = disk.copyOf(DATA);
    broker.start();
    write("b");
    broker.stop();
    FakeDisk current = disk.copyOf(DATA);

    restore(old, TOPICS);
    broker.start();
    var web = new PipeApi(broker.httpPort());
    eventually(
        () ->
            assertThat(web.call("GET", "/metrics", null).text())
                .containsPattern("(?m)^millrace_partitions_leaderless\\S* 1"));

    broker.stop();
    restore(current, TOPICS);
    broker.start();
    assertThat(write("c")).isEqualTo(2);
  }

  @Test
  void anOldJournalIsRefusedEvenAfterAKillAndAWholeBackupIsNot() throws IOException {
    FakeDisk backup = disk.copyOf(DATA);
    write("a");
    FakeDisk killed = disk.copyOf(DATA);
    broker.stop();
    restore(killed, DATA);
    restore(backup, JOURNAL);

    assertThatThrownBy(broker::start)
        .hasMessageContainingAll("metadata.journal", "older than the data");
    assertThat(disk.readAll(JOURNAL)).isEqualTo(backup.readAll(JOURNAL));

    restore(backup, DATA);
    broker.start();
    assertThat(write("b")).isZero();
  }

  @Test
  void aNodeThatHasLostItsJournalDoesNotGrowIntoAnEmptyCluster() throws IOException {
    write("a");
    broker.stop();
    disk.delete(JOURNAL);
    broker.with("cluster.members", "1@127.0.0.1:9700");

    assertThatThrownBy(broker::start).hasMessageContaining("metadata.journal is missing");
  }

  @Test
  void aJournalThatIsRestoredAlongWithItsProgressGivesNoProducerIdTwice() throws IOException {
    FakeDisk backup = disk.copyOf(DATA);
    write("a");
    broker.stop();
    for (String file : List.of("metadata.journal", "progress.0", "progress.1")) {
      restore(backup, DATA.resolve(file));
    }
    broker.start();
    var web = new PipeApi(broker.httpPort());
    eventually(
        () ->
            assertThat(web.call("GET", "/v1/topics/" + topic + "/records", null).text())
                .contains("\"offset\":0"));

    assertThat(write("b")).isOne();
  }

  @Test
  void anAcceptedOldJournalHidesNoTopicAndGivesNoProducerIdTwice() throws IOException {
    FakeDisk backup = disk.copyOf(DATA);
    String later = broker.topic(2);
    for (int round = 0; round < 3; round++) {
      assertThat(write("a")).isEqualTo(round);
      broker.stop();
      restore(round == 1 ? new FakeDisk(1) : backup, JOURNAL);

      assertThat(DataFolderRepair.acceptJournal(disk, DATA)).contains(later);

      broker.start();
    }
    assertThat(write("a")).isEqualTo(3);
    assertThat(
            TestBroker.get(broker.admin().describeTopics(List.of(later)).allTopicNames())
                .get(later)
                .partitions())
        .hasSize(2);
  }

  /** With a new producer, which takes a new id. */
  private long write(String value) {
    long offset =
        TestBroker.get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, value))).offset();
    broker.closeClients();
    return offset;
  }

  private Path topicFolder() throws IOException {
    return disk.list(TOPICS).stream()
        .filter(each -> each.toString().contains(topic))
        .findAny()
        .orElseThrow();
  }

  private void restore(FakeDisk copy, Path path) throws IOException {
    disk.deleteTree(path);
    disk.copyFrom(copy, path);
  }
}
