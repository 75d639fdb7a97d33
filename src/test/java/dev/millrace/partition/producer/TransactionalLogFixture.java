package dev.millrace.partition.producer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.CompactionBudgets;
import dev.millrace.log.Log;
import dev.millrace.log.LogSettings;
import dev.millrace.log.LogStores;
import dev.millrace.log.ManualWorkers;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.log.read.StableRead;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.record.TransactionMarker;
import dev.millrace.testing.CommittedRecords;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * A real log with its producers, on a fake disk. Records are "key=value", or "key" to delete it.
 */
final class TransactionalLogFixture {
  static final Path FOLDER = Path.of("/data/t/0");

  private static final PartitionId ID = new PartitionId(new UUID(1, 1), 0);

  final FakeDisk disk;
  private final LogSettings settings;
  long nowMs = 1_700_000_000_000L;
  ManualWorkers workers;
  ProducerStateManager producers;
  Log log;

  TransactionalLogFixture(long seed, int segmentBytes) {
    disk = new FakeDisk(seed);
    var compaction = new CompactionSettings(0, 0, 1, 0);
    settings = new LogSettings(segmentBytes, Long.MAX_VALUE, -1, -1, Long.MAX_VALUE, compaction);
    open();
  }

  void open() {
    workers = new ManualWorkers(nowMs++);
    producers = new ProducerStateManager();
    log =
        await(
            LogStores.withoutWal(disk, 4, workers)
                .open(LogStores.PARTITION, FOLDER, settings, producers, nowMs));
  }

  void restart() {
    await(log.close());
    workers.drain();
    open();
  }

  void loseAllButTheSegments() throws IOException {
    await(log.close());
    workers.drain();
    for (Path file : disk.list(FOLDER)) {
      if (!file.toString().matches(".*[.](log|start)")) {
        disk.delete(file);
      }
    }
    open();
  }

  /** Returns the batch's offset. */
  long write(
      long producer,
      int epoch,
      int sequence,
      TransactionVerification verification,
      String... records) {
    var batch = new BatchBuilder().producer(producer, (short) epoch, sequence).transactional();
    return write(batch, verification, records);
  }

  long write(BatchBuilder batch, TransactionVerification verification, String... records) {
    for (String record : records) {
      String[] parts = record.split("=", 2);
      byte[] value = parts.length > 1 ? parts[1].getBytes(UTF_8) : null;
      batch.add(new RecordContents(nowMs, parts[0].getBytes(UTF_8), value, List.of()));
    }
    var append = new Append(ID, 0, batch.build(), true, 0, verification);
    return append(buffer -> buffer.add(append, nowMs)).baseOffset();
  }

  /** Returns the offset that has to be committed before the response. */
  long writeMarker(long producer, int epoch, boolean commits, long decision) {
    return writeMarker(new TransactionMarker(producer, (short) epoch, commits, 3, decision));
  }

  long writeMarker(TransactionMarker marker) {
    return append(buffer -> buffer.add(new WriteTxnMarker(ID, 0, marker, 0), nowMs)).baseOffset();
  }

  /** With all of the log committed. */
  long lastStableOffset() {
    producers.onHighWatermarkUpdated(log.endOffset());
    return Math.max(log.startOffset(), Math.min(log.endOffset(), producers.firstUnstableOffset()));
  }

  Future<Void> beginCompaction(long minCompactedOffset, int keyBytes) {
    nowMs += 10;
    await(log.applyRetention(nowMs, 0));
    return log.compact(
        new CompactionLimits(lastStableOffset(), minCompactedOffset),
        CompactionBudgets.unthrottled(workers, keyBytes, 700));
  }

  void compact(long minCompactedOffset) {
    await(beginCompaction(minCompactedOffset, 1 << 20));
  }

  /** What a consumer gets from the offset on, as "offset key=value". */
  List<String> readCommitted(long from, int fetchBytes) throws IOException {
    List<String> records = new ArrayList<>();
    for (long offset = from, end = lastStableOffset(); offset < end; ) {
      StableRead read = await(log.readStable(offset, end, fetchBytes, true));
      assertThat(read.slice().nextOffset()).isGreaterThan(offset);
      assertThat(read.aborted().stream().map(it -> it.markerOffset())).doesNotHaveDuplicates();
      CommittedRecords.of(CommittedRecords.batchesOf(read.slice()), read.aborted(), offset)
          .forEach((at, message) -> records.add(at + " " + text(message)));
      offset = read.slice().nextOffset();
    }
    return records;
  }

  List<String> readCommitted() throws IOException {
    return readCommitted(log.startOffset(), 1 << 20);
  }

  List<Batch> batchesFrom(long from) throws IOException {
    List<Batch> batches = new ArrayList<>();
    for (long offset = from; offset < log.endOffset(); ) {
      var slice = await(log.read(offset, log.endOffset(), 1 << 20, true));
      batches.addAll(CommittedRecords.batchesOf(slice));
      offset = slice.nextOffset();
    }
    return batches;
  }

  void copyFrom(TransactionalLogFixture leader, int maxBatches) throws IOException {
    List<Batch> batches = leader.batchesFrom(log.endOffset());
    for (Batch batch : batches.subList(0, Math.min(maxBatches, batches.size()))) {
      log.append(List.of(batch.buffer().slice(batch.at(), batch.size())), nowMs);
    }
  }

  <T> T await(Future<T> future) {
    if (workers.finish(future).failed()) {
      throw new AssertionError(future.cause());
    }
    return future.result();
  }

  private PendingWrite append(Consumer<AppendBuffer> add) {
    var buffer = new AppendBuffer(log, producers, 0, false, nowMs);
    add.accept(buffer);
    try {
      return buffer.write(nowMs).get(0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String text(RecordContents message) {
    String key = new String(message.key(), UTF_8);
    return message.value() == null ? key : key + "=" + new String(message.value(), UTF_8);
  }
}
