package dev.millrace.partition.producer;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.Log;
import dev.millrace.log.LogSettings;
import dev.millrace.log.LogStores;
import dev.millrace.log.ManualWorkers;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.record.TransactionMarker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The files that a real log left, with the batches that it was given and its producers' state. */
record LogImage(
    Map<Path, byte[]> files, List<Batch> written, long startOffset, ProducerStateManager state) {
  static final Path FOLDER = Path.of("/log");
  static final long NOW_MS = 1_700_000_000_000L;

  enum History {
    CLOSED,
    KILLED,
    TRIMMED,
    /** With a segment that is large enough to have an index. */
    INDEXED
  }

  static LogImage after(History history) throws IOException {
    var disk = new FakeDisk(0);
    var workers = new ManualWorkers(0);
    var state = new ProducerStateManager();
    boolean isLarge = history == History.INDEXED;
    LogSettings settings = segmentsOf(isLarge ? 70_000 : 500);
    Log log =
        workers
            .finish(
                LogStores.withoutWal(disk, 2, workers)
                    .open(LogStores.PARTITION, FOLDER, settings, state, NOW_MS))
            .result();
    List<Batch> written = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      Batch batch = batch(i, log.endOffset(), isLarge ? 4000 : 10);
      log.append(List.of(batch.buffer().duplicate()), NOW_MS);
      written.add(batch);
      if (i == 4) {
        workers.finish(log.flush());
      }
    }
    if (history == History.TRIMMED) {
      workers.finish(log.flush());
      workers.finish(log.deleteBefore(written.get(6).baseOffset()));
    }
    if (history != History.KILLED) {
      workers.finish(log.close());
      workers.drain();
    }
    Map<Path, byte[]> files = new TreeMap<>();
    for (Path file : disk.list(FOLDER)) {
      files.put(file, disk.readAll(file));
    }
    return new LogImage(files, written, log.startOffset(), state);
  }

  /**
   * Whether a changed file has a batch's checksum in a new place, behind another's base offset. No
   * reader can tell such a batch from one that was written there.
   */
  boolean isGraft(Path file, byte[] changed) {
    byte[] original = files.get(file);
    int from = Arrays.mismatch(original, changed);
    ByteBuf was = Unpooled.wrappedBuffer(original);
    ByteBuf is = Unpooled.wrappedBuffer(changed);
    int last = changed.length - Batch.HEADER_BYTES;
    for (int at = Math.max(0, from - Batch.CHECKED_FROM); from >= 0 && at <= last; at++) {
      var found = new Batch(is, at);
      if (found.magic() == Batch.MAGIC
          && (at + Batch.HEADER_BYTES > original.length
              || found.storedChecksum() != new Batch(was, at).storedChecksum())
          && written.stream()
              .anyMatch(
                  batch ->
                      batch.storedChecksum() == found.storedChecksum()
                          && batch.baseOffset() != found.baseOffset()
                          && found.size() == batch.size()
                          && found.at() + found.size() <= changed.length
                          && found.checksumMatches())) {
        return true;
      }
    }
    return false;
  }

  static LogSettings segmentsOf(long bytes) {
    return new LogSettings(
        bytes, Long.MAX_VALUE, LogSettings.NO_LIMIT, LogSettings.NO_LIMIT, Long.MAX_VALUE, null);
  }

  /** By turns: a plain batch, an idempotent one, one in a transaction, and its marker. */
  static Batch batch(int number, long offset, int valueBytes) {
    var builder = new BatchBuilder();
    for (int i = 0; i < 2; i++) {
      builder.add(new RecordContents(NOW_MS + number, null, new byte[valueBytes], List.of()));
    }
    int sequence = number / 4 * 2;
    ByteBuf bytes =
        switch (number % 4) {
          case 0 -> builder.build();
          case 1 -> builder.producer(1, (short) 0, sequence).build();
          case 2 -> builder.producer(2, (short) 0, sequence).transactional().build();
          default ->
              new TransactionMarker(2, (short) 0, number == 3, 0, number).toBatch(NOW_MS + number);
        };
    Batch.of(bytes).assignOffset(offset, number / 5);
    return Batch.of(bytes);
  }
}
