package dev.millrace.cli.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RepairCommandTest {
  @TempDir Path data;
  private TestBroker broker;
  private String topic;

  @BeforeEach
  void writeFiveBatches() {
    broker = new TestBroker(data).start();
    topic = broker.topic(1);
    var producer = broker.producer(Map.of());
    for (int i = 0; i < 5; i++) {
      TestBroker.get(producer.send(new ProducerRecord<>(topic, "record-" + i)));
    }
  }

  @AfterEach
  void stop() {
    broker.close();
  }

  @Test
  void damageShowsInHealthUntilItsRecordsAreGivenUp() throws IOException {
    broker.stop();
    replaceOnDisk("record-1", "rotten-1");
    replaceOnDisk("record-4", "rotten-4");
    broker.start();
    assertThat(consume().exitCode()).isEqualTo(1);
    await().until(() -> intactStatus() == 503);
    assertThat(repair().failure()).contains("is locked by another broker");
    broker.stop();

    assertThat(repair().ok().out())
        .contains(topic + " partition 0: lost offset 1.", "lost offset 4.", "lost 2 offsets");

    assertThat(fileWith("rotten-1")).startsWith(data.resolve("damaged"));
    new Cli().run("log", "verify", data.toString()).ok();
    assertThat(repair().ok().out()).contains("nothing to repair");
    broker.start();
    assertThat(produce("later")).isEqualTo(5);
    assertThat(consume().ok().lines()).containsExactly("record-0", "record-2", "record-3", "later");
    assertThat(intactStatus()).isEqualTo(200);
  }

  @Test
  void aMissingSegmentsOffsetsAreNotUsedAgain() throws IOException {
    broker.stop();
    Files.delete(fileWith("record-0"));

    JsonObject result = new Cli().run("log", "repair", data.toString(), "--json").ok().object();

    assertThat(result.getLong("lostOffsets")).isEqualTo(5);
    broker.start();
    assertThat(produce("later")).isGreaterThanOrEqualTo(5);
    assertThat(consume().ok().lines()).containsExactly("later");
  }

  @Test
  void aCommitWithOneChangedByteIsCorrectedAndAWorseOneIsGivenUp() throws IOException {
    commit("a", 1, "first of a");
    commit("a", 2, "second of a");
    commit("b", 3, "first of b");
    commit("b", 4, "second of b");
    broker.stop();
    replaceOnDisk("second of a", "secXnd of a");
    replaceOnDisk("second of b", "rotten of b");

    assertThat(repair().ok().out())
        .contains("corrected a changed byte", "Some groups may be back at earlier offsets");

    broker.start();
    assertThat(committed("a")).isEqualTo(new OffsetAndMetadata(2, "second of a"));
    assertThat(committed("b")).isEqualTo(new OffsetAndMetadata(3, "first of b"));
  }

  @Test
  void aLostAbortMarkerHidesNoLaterCommit() throws IOException {
    var producer = broker.producer(Map.of("transactional.id", "t"));
    producer.initTransactions();
    producer.beginTransaction();
    TestBroker.get(producer.send(new ProducerRecord<>(topic, "aborted")));
    producer.abortTransaction();
    producer.beginTransaction();
    TestBroker.get(producer.send(new ProducerRecord<>(topic, "committed")));
    producer.commitTransaction();
    broker.stop();
    Path file = fileWith("record-0");
    Files.writeString(
        file, Files.readString(file, ISO_8859_1).replaceFirst("decision", "rottenXX"), ISO_8859_1);

    assertThat(repair().ok().out()).contains("lost offset 6");

    broker.start();
    assertThat(consume().ok().lines()).endsWith("record-4", "committed");
  }

  @Test
  void aClustersNodeGivesUpOnlyTheRangeThatIsNamed() throws IOException {
    broker.stop();
    replaceOnDisk("record-1", "rotten-1");
    replaceOnDisk("record-3", "rotten-3");
    Files.createDirectory(data.resolve("raft"));

    assertThat(repair().ok().err()).contains("belongs to a cluster", "--offset");
    assertThat(repair("--topic", "other", "--partition", "0", "--offset", "3").failure())
        .contains("has no partition 0 of other");
    assertThat(repair("--topic", topic, "--partition", "0", "--offset", "0").failure())
        .contains("Offset 0 is not damaged", "from offset 1");
    assertThat(repair("--topic", topic, "--partition", "0", "--offset", "3").ok().out())
        .contains("lost offset 3.", "lost 1 offset");

    assertThat(new Cli().run("log", "verify", data.toString()).out())
        .contains("offset 1:", "damage in 1 place");
    assertThat(new Cli().run("log", "repair", data.resolve("topics").toString()).failure())
        .contains("is not a data folder");
  }

  private Cli.Result repair(String... options) {
    return new Cli()
        .run(
            Stream.concat(Stream.of("log", "repair", data.toString()), Stream.of(options))
                .toArray(String[]::new));
  }

  private Cli.Result consume() {
    return new Cli(broker.bootstrap()).run("consume", topic, "--from", "earliest");
  }

  private long produce(String value) {
    return TestBroker.get(broker.producer(Map.of()).send(new ProducerRecord<>(topic, value)))
        .offset();
  }

  private void commit(String group, long offset, String note) {
    var offsets = Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(offset, note));
    TestBroker.get(broker.admin().alterConsumerGroupOffsets(group, offsets).all());
  }

  private OffsetAndMetadata committed(String group) {
    return TestBroker.get(
            broker.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .get(new TopicPartition(topic, 0));
  }

  private int intactStatus() throws IOException {
    var uri = URI.create("http://127.0.0.1:" + broker.httpPort() + "/health/intact");
    return ((HttpURLConnection) uri.toURL().openConnection()).getResponseCode();
  }

  private void replaceOnDisk(String text, String replacement) throws IOException {
    Path file = fileWith(text);
    Files.writeString(
        file, Files.readString(file, ISO_8859_1).replace(text, replacement), ISO_8859_1);
  }

  private Path fileWith(String text) throws IOException {
    List<Path> files;
    try (Stream<Path> all = Files.walk(data)) {
      files = all.filter(Files::isRegularFile).toList();
    }
    for (Path file : files) {
      if (Files.readString(file, ISO_8859_1).contains(text)) {
        return file;
      }
    }
    throw new AssertionError("No file has " + text);
  }
}
