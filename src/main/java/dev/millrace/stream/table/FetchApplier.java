package dev.millrace.stream.table;

import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.live.LiveSpan;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.FetchedBatches;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TableEditor;
import dev.millrace.stream.rows.TableSchemas;
import dev.millrace.stream.rows.TableState;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;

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

  /** The registry has gained a schema that rows name, or has lost one. */
  static final class SchemasChangedException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private record Decoded(Input input, FetchedBatches fetched, DecodedChunk chunk) {}

  private final List<Decoded> decoded = new ArrayList<>();
  private final Set<Integer> schemaIds = new HashSet<>();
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

  /**
   * Releases the payloads. If the table has the schemas of all their records, it applies them too.
   * Else it returns the ids to look up for {@link #applyWith}.
   */
  Set<Integer> apply(List<Input> inputs) throws IOException {
    Queue<Input> left = new ArrayDeque<>(inputs);
    try {
      for (long bytes = 0; bytes < MAX_DECODED_BYTES && !left.isEmpty(); ) {
        bytes += decode(left.remove());
      }
    } finally {
      left.forEach(input -> input.read().payload().release());
    }
    schemaIds.removeIf(file.state().schemas()::has);
    if (schemaIds.isEmpty()) {
      decoded.forEach(this::apply);
    }
    return schemaIds;
  }

  void applyWith(SchemaSet found) {
    TableState state = file.state();
    TableSchemas held = state.header().schemas();
    if (held.differsFrom(found, schemaIds)) {
      throw new SchemasChangedException();
    }
    if (!held.equals(held.with(found, schemaIds))
        || found.hasRegistry() != state.schemas().hasRegistry()) {
      file.edit(topic, nowMs, draft -> draft.addSchemas(found, schemaIds));
    }
    decoded.forEach(this::apply);
  }

  /** What live readers are to be told. */
  List<LiveSpan> published() {
    return published;
  }

  private long decode(Input input) throws IOException {
    long from = file.state().partition(input.partition().index()).end();
    FetchedBatches fetched = FetchedBatches.copyOf(input.partition(), from, input.read());
    if (input.mayHaveLostTombstones() && fetched.hasGaps()) {
      throw new LostTombstoneException();
    }
    DecodedChunk chunk = DecodedChunk.decode(fetched);
    decoded.add(new Decoded(input, fetched, chunk));
    schemaIds.addAll(chunk.schemaIds());
    return chunk.bytes();
  }

  private void apply(Decoded read) {
    Input input = read.input();
    FetchedBatches fetched = read.fetched();
    int partition = input.partition().index();
    boolean hasGaps = fetched.hasGaps();
    Queue<RecordSpan> spans = new ArrayDeque<>(read.chunk().with(file.state().schemas()).spans());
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
