package dev.millrace.stream.table;

import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.stream.live.LiveSpan;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.FetchedBatches;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableEditor;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** Applies one fetch to a table, on a worker, in commits of a bounded size. */
final class FetchApplier {
  private static final int BYTES_PER_COMMIT = 256 << 10;

  /** The partitions after this many decoded bytes are fetched again. */
  private static final int MAX_DECODED_BYTES = 4 << 20;

  /** Past this, live readers are not given the changes, but left to read them from the table. */
  private static final int MAX_PUBLISHED_BYTES = 8 << 20;

  /**
   * One partition's records.
   *
   * @param mayHaveLostTombstones whether a gap among them makes the table useless
   */
  record Input(
      PartitionId partition,
      ReadResult read,
      boolean mayHaveLostTombstones,
      boolean keepsHistory,
      boolean isFollowed) {}

  /** Compaction may have removed a tombstone before the table read it. */
  static final class LostTombstoneException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private final TableFile file;
  private final Topic topic;
  private final long nowMs;
  private final List<LiveSpan> published = new ArrayList<>();
  private long publishedBytes;

  FetchApplier(TableFile file, Topic topic, long nowMs) {
    this.file = file;
    this.topic = topic;
    this.nowMs = nowMs;
  }

  /** Releases the payloads. Returns what live readers are to be told. */
  List<LiveSpan> apply(List<Input> inputs) throws IOException {
    Queue<Input> left = new ArrayDeque<>(inputs);
    try {
      for (long bytes = 0; bytes < MAX_DECODED_BYTES && !left.isEmpty(); ) {
        bytes += apply(left.remove());
      }
      return published;
    } finally {
      left.forEach(input -> input.read().payload().release());
    }
  }

  private long apply(Input input) throws IOException {
    int partition = input.partition().index();
    long from = file.state().partition(partition).end();
    FetchedBatches fetched = FetchedBatches.copyOf(input.partition(), from, input.read());
    boolean hasGaps = fetched.hasGaps();
    if (hasGaps && input.mayHaveLostTombstones()) {
      throw new LostTombstoneException();
    }
    DecodedChunk chunk = DecodedChunk.decode(fetched);
    Queue<RecordSpan> spans = new ArrayDeque<>(chunk.spans());
    while (!spans.isEmpty()) {
      PartitionProgress progress = file.state().partition(partition);
      file.edit(
          topic,
          nowMs,
          draft -> {
            var editor = new TableEditor(draft, partition, input.keepsHistory());
            if (hasGaps) {
              editor.onGap(input.read().bounds().lastStableOffset());
            }
            long end = progress.end();
            for (int bytes = 0; bytes < BYTES_PER_COMMIT && !spans.isEmpty(); ) {
              bytes += spans.element().bytes();
              end = apply(editor, spans.remove(), end, input.isFollowed() && !hasGaps);
            }
            editor.advanceTo(
                end,
                fetched.leaderEpochBefore(end, progress.leaderEpoch()),
                fetched.checksumAt(end - 1));
          });
    }
    return chunk.bytes();
  }

  /** Returns the table's new end. */
  private long apply(TableEditor editor, RecordSpan span, long from, boolean isFollowed) {
    if (span.next() <= from) {
      return from;
    }
    List<Change> changes = new ArrayList<>();
    long bytesBefore = publishedBytes;
    publishedBytes += span.bytes();
    for (DecodedRecord record : span.decode()) {
      if (record.offset() >= from) {
        boolean isWanted = isFollowed && publishedBytes < MAX_PUBLISHED_BYTES;
        editor.apply(record, isWanted ? change -> collect(change, changes) : null);
      }
    }
    int partition = span.partition().index();
    int bytes = (int) (publishedBytes - bytesBefore);
    published.add(
        isFollowed && publishedBytes < MAX_PUBLISHED_BYTES
            ? new LiveSpan(partition, from, span.next(), bytes, () -> changes)
            : LiveSpan.emptyAt(partition, span.next()));
    return span.next();
  }

  private void collect(Change change, List<Change> changes) {
    changes.add(change);
    for (DecodedRecord before : change.before()) {
      publishedBytes += before.bytes();
    }
  }
}
