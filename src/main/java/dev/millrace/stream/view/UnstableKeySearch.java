package dev.millrace.stream.view;

import dev.millrace.json.DecodedPayload;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import dev.millrace.record.TransactionMarker;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.FetchedBatches;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds a key's newest committed record between a partition's last stable offset and its high
 * watermark. A key table cannot have these records until the oldest open transaction ends, but
 * their writers have been answered. On one worker at a time.
 */
final class UnstableKeySearch {
  /**
   * How far the log holds only batches of the oldest open transaction, which every search skips.
   *
   * @param from the last stable offset, where that transaction begins
   */
  record OpenRun(long from, long to, long producerId) {
    static OpenRun at(long lastStableOffset) {
      return new OpenRun(lastStableOffset, lastStableOffset, Batch.NO_PRODUCER);
    }
  }

  private final byte[] key;
  private final List<byte[]> spellings;
  private final long highWatermark;

  /** By producer id. */
  private final Map<Long, DecodedRecord> undecided = new HashMap<>();

  private @Nullable DecodedRecord newest;
  private OpenRun run;
  private long offset;
  private long searchedBytes;

  UnstableKeySearch(byte[] key, OpenRun run, long highWatermark) {
    this.key = key;
    spellings = DecodedPayload.spellingsOf(key);
    this.run = run;
    this.highWatermark = highWatermark;
    offset = run.to();
  }

  /** Takes uncommitted batches that were read at {@link #offset}. May decompress. */
  void search(FetchedBatches fetched, SchemaSet schemas) {
    for (Batch batch : fetched.batches()) {
      if (batch.baseOffset() < highWatermark) {
        search(fetched.partition().index(), batch, schemas);
      }
    }
    offset = fetched.nextOffset();
  }

  long offset() {
    return offset;
  }

  boolean isDone() {
    return offset >= highWatermark;
  }

  /** Without the {@link #run}. */
  long searchedBytes() {
    return searchedBytes;
  }

  OpenRun run() {
    return run;
  }

  Optional<DecodedRecord> newest() {
    return Optional.ofNullable(newest);
  }

  private void search(int partition, Batch batch, SchemaSet schemas) {
    boolean extendsRun =
        searchedBytes == 0
            && batch.isTransactional()
            && !batch.isControl()
            && (batch.baseOffset() == run.from() || batch.producerId() == run.producerId());
    if (extendsRun) {
      run = new OpenRun(run.from(), batch.nextOffset(), batch.producerId());
      return;
    }
    searchedBytes += batch.size();
    if (batch.isControl()) {
      DecodedRecord decided = undecided.remove(batch.producerId());
      if (decided != null && TransactionMarker.of(batch).isCommit()) {
        onCommitted(decided);
      }
      return;
    }
    for (var cursor = new RecordCursor(batch); cursor.next(); ) {
      var record = new DecodedRecord(partition, cursor.offset(), cursor.message(), schemas);
      if (Arrays.equals(record.message().key(), key) || isSpelledLikeKey(record)) {
        if (batch.isTransactional()) {
          undecided.put(batch.producerId(), record);
        } else {
          onCommitted(record);
        }
      }
    }
  }

  private boolean isSpelledLikeKey(DecodedRecord record) {
    byte[] spelled = record.spelledKey();
    return !Arrays.equals(spelled, record.message().key())
        && spellings.stream().anyMatch(it -> Arrays.equals(it, spelled));
  }

  private void onCommitted(DecodedRecord record) {
    if (newest == null || record.offset() > newest.offset()) {
      newest = record;
    }
  }
}
