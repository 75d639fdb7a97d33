package dev.millrace.cli.log;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;
import dev.millrace.testing.Batches;
import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogCommandTest {
  @TempDir static Path data;
  private static Path original;

  @TempDir Path log;
  private Path first;
  private Path last;
  private int batchBytes;

  /** Two segments of three batches, each with one record. */
  @BeforeAll
  static void write() throws IOException {
    try (var broker = new TestBroker(data).with("audit.enabled", false).start()) {
      String topic = broker.topic(1, "segment.bytes", "1048576");
      var producer = broker.producer(Map.of());
      for (int i = 0; i < 6; i++) {
        TestBroker.get(producer.send(new ProducerRecord<>(topic, "x".repeat(300_000))));
      }
    }
    try (Stream<Path> files = Files.walk(data)) {
      original = files.filter(file -> file.toString().endsWith(".log")).findAny().get().getParent();
    }
  }

  @BeforeEach
  void copy() throws IOException {
    try (Stream<Path> files = Files.list(original)) {
      for (Path file : files.toList()) {
        Files.copy(file, log.resolve(file.getFileName()));
      }
    }
    first = log.resolve("00000000000000000000.log");
    last = log.resolve("00000000000000000003.log");
    batchBytes = (int) Files.size(first) / 3;
  }

  @Test
  void anIntactLogVerifiesByAnyOfItsPaths() {
    for (Path path : List.of(data, original.getParent(), log)) {
      assertThat(verify(path).ok().out()).contains("6 records", "all sound");
    }
    assertThat(verify(last).ok().out()).contains("3 records");
    assertThat(verify(log.resolve("checkpoint")).failure()).contains("is not a segment");
    assertThat(verify(log.resolve("nothing")).failure()).contains("no such file");
  }

  @Test
  void damageIsReportedSkippedAndLeftUnchanged() throws IOException {
    byte[] damaged = Batches.damaged(Files.readAllBytes(first), batchBytes + 100, 0);
    Files.write(first, damaged);

    assertThat(problems(log))
        .contains(
            "%s: damage at position %d, offset 1: the batch does not match its checksum. Reading can go on at offset 2."
                .formatted(first, batchBytes),
            "Read 5 records");
    Cli.Result dump = new Cli().run("log", "dump", log.toString(), "--json");
    assertThat(dump.exitCode()).isEqualTo(1);
    assertThat(dump.out().lines().map(line -> new JsonObject(line).getInteger("baseOffset")))
        .containsExactly(0, 2, 3, 4, 5);
    assertThat(first).hasBinaryContent(damaged);
  }

  @Test
  void aChangedLeaderEpochIsDamageThoughNoChecksumCoversIt() throws IOException {
    Files.write(last, Batches.damaged(Files.readAllBytes(last), 15, 9));
    assertThat(problems(log)).contains("damage at position 0, offset 3", "leader epoch");
  }

  @Test
  void onlyWhatWasNeverFlushedIsATornTail() throws IOException {
    byte[] whole = Files.readAllBytes(last);
    Files.write(last, Arrays.copyOf(whole, 100), APPEND);
    assertThat(problems(log))
        .contains("torn tail at position %d, offset 6".formatted(whole.length))
        .doesNotContain("damage");

    Files.write(last, Arrays.copyOf(whole, whole.length - 1));
    assertThat(problems(last))
        .contains("damage at position %d, offset 5".formatted(2 * batchBytes))
        .doesNotContain("torn");
  }

  @Test
  void aMissingSegmentIsDamage() throws IOException {
    Files.delete(first);
    Cli.Result result = new Cli().run("log", "verify", log.toString(), "--json");

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(new JsonObject(result.out()).getJsonArray("problems").getJsonObject(0).getMap())
        .containsEntry("file", first.toString())
        .containsEntry("offset", 0)
        .containsEntry("nextOffset", 3)
        .containsEntry("cause", "the file is missing");
  }

  @Test
  void anUnfinishedSwapOfTheFirstSegmentIsReadWithoutACheckpoint() throws IOException {
    Files.move(first, log.resolve("00000000000000000000-00000000000000000003.swap"));
    Files.delete(log.resolve("checkpoint"));

    assertThat(verify(log).ok().out()).contains("6 records");
  }

  @Test
  void aDumpShowsCompressedRecordsAndMarkers() throws IOException {
    byte[] records =
        Batches.changed(
            Batches.at("zstd", 1000, 2000),
            batch -> batch.putShort(21, (short) 0x14).putLong(43, 7).putShort(51, (short) 2));
    ByteBuf marker = new TransactionMarker(7, (short) 2, false, 3, 9).toBatch(3000);
    Batch.of(marker).assignOffset(2, 0);
    Path copy =
        Files.write(log.resolve("copy"), Batches.joined(records, ByteBufUtil.getBytes(marker)));

    List<String> lines = new Cli().run("log", "dump", copy.toString()).lines();

    assertThat(lines.get(1))
        .contains("compression=zstd", "producerId=7 producerEpoch=2", "transactional=true");
    assertThat(lines.get(3))
        .isEqualTo(
            "  offset=1 timestamp=2000 time=1970-01-01T00:00:02Z size=8 key=null headers=[] value=\"v\"");
    assertThat(lines.get(4)).contains("control=true marker=abort coordinatorEpoch=3 decision=9");
  }

  @Test
  void theWriteAheadLogOfAKilledNodeIsChecked(@TempDir Path running) throws IOException {
    Path wal = Files.createDirectory(log.resolve("wal")).resolve("0000000000000001.wal");
    try (var broker = new TestBroker(running).start()) {
      String topic = broker.topic(1);
      var producer = broker.producer(Map.of("linger.ms", "0"));
      await()
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                TestBroker.get(producer.send(new ProducerRecord<>(topic, "v")));
                return Files.exists(running.resolve("wal"))
                    && verify(running).err().matches("(?s).*copies of \\d\\d+ appends.*");
              });
      try (Stream<Path> files = Files.list(running.resolve("wal"))) {
        Files.copy(files.findAny().orElseThrow(), wal);
      }
    }
    assertThat(verify(wal).ok().out()).contains("all sound");

    Files.write(wal, Batches.damaged(Files.readAllBytes(wal), 2 * 4096 + 4, 1));

    assertThat(problems(log))
        .contains(wal + ": damage at position 8192: a group does not match its checksum.");
  }

  private static String problems(Path path) {
    Cli.Result result = verify(path);
    assertThat(result.exitCode()).isEqualTo(1);
    return result.out();
  }

  private static Cli.Result verify(Path path) {
    return new Cli().run("log", "verify", path.toString());
  }
}
