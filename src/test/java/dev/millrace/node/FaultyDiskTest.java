package dev.millrace.node;

import static dev.millrace.testing.RawClient.production;
import static dev.millrace.testing.RawClient.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.model.StartupException;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A whole node on a disk that loses power, fails and fills up. */
class FaultyDiskTest {
  private static final Path FOLDER = Path.of("/data");

  private final FakeDisk disk = new FakeDisk(7);
  @AutoClose private final TestBroker broker = new TestBroker(FOLDER).withDisk(disk);
  private RawClient client;

  @BeforeEach
  void start() {
    client = broker.start().raw();
  }

  @Test
  void aPowerCutLosesNothingAcknowledged() {
    var random = new Random(1);
    Named topic = client.topic(1);
    long producer = client.producerId();
    int acknowledged = 0;
    for (int cut = 0; cut < 6; cut++) {
      disk.haltAfter(5 + random.nextInt(200));
      // The write in doubt is sent again after the restart, and must be stored once.
      while (client
              .produce(
                  topic, 0, Batches.fromProducer(producer, 0, acknowledged, "v" + acknowledged))
              .errorCode()
          == 0) {
        acknowledged++;
      }
      cutPower();
      assertThat(client.values(topic, 0))
          .hasSizeBetween(acknowledged, acknowledged + 1)
          .startsWith(
              IntStream.range(0, acknowledged).mapToObj(n -> "v" + n).toArray(String[]::new));
    }
    assertThat(acknowledged).isGreaterThan(6);
    assertThat(client.producerId()).isGreaterThan(producer);
  }

  @Test
  void writesThatWaitTogetherShareAFlush() {
    Named topic = client.topic(1);
    AtomicInteger syncs = countSyncsOfRecords();
    var frames = new ByteArrayOutputStream();
    for (int n = 0; n < 200; n++) {
      frames.writeBytes(Wire.frame(production(topic, 0, Batches.of("v")), 9, n));
    }

    client.wire().sendBytes(frames.toByteArray());
    IntStream.range(0, 200).forEach(n -> client.wire().receiveFrame());

    assertThat(syncs).hasValueBetween(1, 20);
    cutPower();
    assertThat(client.values(topic, 0)).hasSize(200);
  }

  @Test
  void aTopicThatOptsOutIsFlushedSoonWithoutBeingAsked() {
    Named topic = client.topic(10, "flush.messages", "1000");
    AtomicInteger syncs = countSyncsOfRecords();
    IntStream.range(0, 10).forEach(partition -> client.store(topic, partition, Batches.of("v")));

    await()
        .atMost(Duration.ofSeconds(10))
        .until(() -> syncs.get() == 10 && checkpoints(topic) == 10);
    cutPower();

    IntStream.range(0, 10)
        .forEach(partition -> assertThat(client.values(topic, partition)).containsExactly("v"));
  }

  @Test
  void anExemptWriteThatWaitedBehindASyncIsFlushedToo() throws Exception {
    Named topic = client.topic(1);
    var writes = new AtomicInteger();
    var syncs = new AtomicInteger();
    disk.watch(
        (operation, path) -> {
          if (path.toString().endsWith(".log") && operation == Operation.WRITE) {
            writes.incrementAndGet();
          } else if (path.toString().endsWith(".log") && operation == Operation.SYNC) {
            syncs.incrementAndGet();
            holdUntil(() -> writes.get() == 2);
          }
        });

    client.wire().sendBytes(Wire.frame(production(topic, 0, Batches.of("synced")), 9, 0));
    await().until(() -> syncs.get() == 1);
    var optOut = new AlterConfigOp(new ConfigEntry("flush.messages", "1000"), OpType.SET);
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
    broker.admin().incrementalAlterConfigs(Map.of(resource, List.of(optOut))).all().get();
    broker.raw().store(topic, 0, Batches.of("exempt"));

    await().until(() -> syncs.get() == 2);
  }

  @Test
  void aFailedFlushTakesOnlyThatPartitionOffline() {
    Named topic = client.topic(3);
    IntStream.range(0, 3).forEach(partition -> client.store(topic, partition, Batches.of("kept")));
    disk.watch(
        (operation, path) ->
            disk.failSyncs(path.getParent() != null && path.getParent().endsWith("0")));
    assertThat(errorOf(topic)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    disk.watch((operation, path) -> disk.failSyncs(false));

    assertThat(errorOf(topic)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    assertThat(client.store(topic, 1, Batches.of("v"))).isEqualTo(1);
    assertThat(client.store(topic, 2, Batches.of("v"))).isEqualTo(1);

    cutPower();
    assertThat(client.values(topic, 0)).startsWith("kept");
    client.store(topic, 0, Batches.of("v"));
  }

  @Test
  void noSyncDeletionOrColdReadRunsOnAnEventLoop() {
    Set<Operation> onLoops = ConcurrentHashMap.newKeySet();
    Set<Operation> onWorkers = ConcurrentHashMap.newKeySet();
    disk.watch(
        (operation, path) ->
            (Thread.currentThread().getName().contains("eventloop") ? onLoops : onWorkers)
                .add(operation));
    Named topic = client.topic(1, "segment.bytes", "1048576");
    client.producerId();
    IntStream.range(0, 4).forEach(n -> client.store(topic, 0, Batches.of("x".repeat(600_000))));

    broker.restart();
    client = broker.raw();
    // A fake disk has no file regions, so the loop copies what a worker has just read.
    Set<Operation> beforeFetch = Set.copyOf(onLoops);
    onWorkers.remove(Operation.READ);
    assertThat(client.fetch(topic, 0, 1).records().sizeInBytes()).isGreaterThan(600_000);
    assertThat(onWorkers).as("read by a worker first").contains(Operation.READ);
    onLoops.retainAll(beforeFetch);
    assertThat(client.offsetAt(topic, 0, 0).offset()).isZero();
    assertThat(client.deleteRecords(topic, 0, 2).lowWatermark()).isEqualTo(2);
    client.delete(topic);
    until(
        () ->
            disk.list(FOLDER.resolve("topics")).stream()
                .noneMatch(path -> path.toString().contains(topic.name())));

    assertThat(onLoops).contains(Operation.WRITE).isSubsetOf(Operation.OPEN, Operation.WRITE);
    assertThat(onWorkers).contains(Operation.SYNC, Operation.SYNC_DIRECTORY, Operation.DELETE);
  }

  @Test
  void aFullDiskRefusesWritesServesReadsAndRecoversWhenATopicIsDeleted() {
    Named kept = client.topic(1);
    Named hog = client.topic(1);
    client.store(kept, 0, Batches.of("before"));
    disk.setCapacity(disk.usedBytes() + (2 << 20));
    int stored = 0;
    while (client.produce(hog, 0, Batches.of("x".repeat(50_000))).errorCode() == 0) {
      stored++;
    }
    until(() -> !disk.exists(FOLDER.resolve("reserve")));
    assertThat(errorOf(kept)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    assertThat(client.values(hog, 0)).hasSize(stored).isNotEmpty();

    disk.fill();
    broker.restart();
    client = broker.raw();
    assertThat(client.values(hog, 0)).hasSize(stored);
    assertThat(client.values(kept, 0)).containsExactly("before");

    disk.setCapacity(disk.usedBytes() + 10_000);
    client.delete(hog);
    until(() -> client.produce(kept, 0, Batches.of("after")).errorCode() == 0);
    assertThat(client.values(kept, 0)).containsExactly("before", "after");
  }

  @Test
  void aProducersBatchCannotOvertakeOneThatTheDiskRefused() {
    Named topic = client.topic(1);
    long producer = client.producerId();
    disk.halt();
    assertThat(client.produce(topic, 0, Batches.fromProducer(producer, 0, 0, "a")).errorCode())
        .isNotZero();
    disk.haltAfter(Integer.MAX_VALUE);

    var early = client.produce(topic, 0, Batches.fromProducer(producer, 0, 1, "b"));

    assertThat(Errors.forCode(early.errorCode())).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    client.store(topic, 0, Batches.fromProducer(producer, 0, 0, "a"));
    client.store(topic, 0, Batches.fromProducer(producer, 0, 1, "b"));
    assertThat(client.values(topic, 0)).containsExactly("a", "b");
  }

  @Test
  void aTopicFolderThatTheJournalLacksStopsTheStartAndIsKept() throws IOException {
    Path journal = FOLDER.resolve("metadata.journal");
    byte[] older = disk.readAll(journal);
    Named topic = client.topic(1);
    client.store(topic, 0, Batches.of("kept"));
    broker.stop();
    FakeDisk current = disk.copyOf(FOLDER);

    disk.replace(journal, older);
    assertThatThrownBy(broker::start)
        .isInstanceOf(StartupException.class)
        .hasMessageContaining("older than the data beside it");
    disk.delete(FOLDER.resolve("progress.0"));
    disk.delete(FOLDER.resolve("progress.1"));
    assertThatThrownBy(broker::start)
        .isInstanceOf(StartupException.class)
        .hasMessageContaining(topic.name());
    disk.delete(journal);
    assertThatThrownBy(broker::start).isInstanceOf(StartupException.class);

    for (String file : List.of("metadata.journal", "progress.0", "progress.1")) {
      disk.replace(FOLDER.resolve(file), current.readAll(FOLDER.resolve(file)));
    }
    assertThat(broker.start().raw().values(topic, 0)).containsExactly("kept");
  }

  private Errors errorOf(Named topic) {
    return Errors.forCode(client.produce(topic, 0, Batches.of("refused")).errorCode());
  }

  /** For a watcher, which holds the disk's lock. Other operations go on meanwhile. */
  private void holdUntil(BooleanSupplier condition) {
    try {
      while (!condition.getAsBoolean()) {
        disk.wait(5);
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private AtomicInteger countSyncsOfRecords() {
    var syncs = new AtomicInteger();
    disk.watch(
        (operation, path) ->
            syncs.addAndGet(
                operation == Operation.SYNC && path.toString().matches(".*\\.(log|wal)") ? 1 : 0));
    return syncs;
  }

  /** A log has one once its first flush is complete. */
  private long checkpoints(Named topic) throws IOException {
    Path folder =
        disk.list(FOLDER.resolve("topics")).stream()
            .filter(path -> path.toString().contains(topic.name()))
            .findAny()
            .orElseThrow();
    return disk.list(folder).stream().filter(log -> disk.exists(log.resolve("checkpoint"))).count();
  }

  private void cutPower() {
    disk.halt();
    broker.stop();
    disk.crash();
    client = broker.start().raw();
  }
}
