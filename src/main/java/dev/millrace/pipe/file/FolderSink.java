package dev.millrace.pipe.file;

import dev.millrace.config.Settings;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.Ids;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.PipeSink;
import dev.millrace.pipe.runtime.PipeSource;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.pipe.runtime.SourcePosition;
import dev.millrace.pipe.runtime.TaskContext;
import dev.millrace.record.RecordContents;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * Writes each record into exactly one file. Files grow in a staging folder under a random token.
 * The token is committed with the position, and only then do the files get their final names. So a
 * staged file whose token is in the stored position must be published, and any other discarded.
 */
public final class FolderSink implements PipeSink {
  private static final int MAX_STAGED_FILES = 500;
  private static final long MAX_TIMESTAMP_MS = Instant.parse("9999-12-31T00:00:00Z").toEpochMilli();

  /** What one partition has staged since its last commit. */
  private static final class PendingFiles {
    final String token = HexFormat.of().toHexDigits(Ids.random().getLeastSignificantBits());
    final long startNanos = System.nanoTime();
    final Map<LocalDate, StagedFile> files = new TreeMap<>();
    final Map<LocalDate, Checksum> checksums = new HashMap<>();
    long bytes;
    boolean mayBeCommitted;

    Checksum checksumOf(StagedFile file) {
      return checksums.computeIfAbsent(file.date(), unused -> new CRC32C());
    }
  }

  private final TaskContext context;
  private final PipeDefinition.ToFolder target;
  private final StagingFolder staging;
  private final Map<Integer, PendingFiles> pendingByPartition = new HashMap<>();

  public FolderSink(TaskContext context, PipeDefinition.ToFolder target) {
    this.context = context;
    this.target = target;
    staging = new StagingFolder(target.folder(), context.accessPolicy());
  }

  /**
   * Discards only files that existed before the previous owner was fenced: a later file may be a
   * newer owner's.
   */
  @Override
  public void open(AssignedPartition partition) throws IOException {
    List<StagedFile> leftOver = staging.list(partition.tag());
    partition.open();
    if (!leftOver.isEmpty()) {
      // The commit proves that the stored position is the newest, before any file is discarded
      // because of it.
      partition.commit(partition.stored());
    }
    for (StagedFile file : staging.list(partition.tag())) {
      if (partition.stored().fileTokens().containsValue(file.token())) {
        staging.publish(file, prefixOf(partition));
      } else if (leftOver.contains(file)) {
        staging.discard(file);
      }
    }
  }

  @Override
  public boolean ownsPosition() {
    return true;
  }

  @Override
  public void write(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
      throws IOException, RecordRejectedException {
    List<byte[]> lines = new ArrayList<>();
    for (PipeRecord record : records) {
      lines.add(lineOf(record));
    }
    int from = 0;
    while (from < records.size()) {
      PendingFiles pending =
          pendingByPartition.computeIfAbsent(partition.index(), unused -> new PendingFiles());
      from = stage(partition, pending, records, lines, from);
      partition.moveTo(records.get(from - 1).nextPosition());
      if (isFull(pending)) {
        commit(partition, pending);
      }
    }
    if (pendingByPartition.containsKey(partition.index())) {
      partition.moveTo(next);
    } else if (!next.equals(partition.stored().position())) {
      partition.advance(next);
    }
  }

  @Override
  public void flush(AssignedPartition partition, boolean force) throws IOException {
    PendingFiles pending = pendingByPartition.get(partition.index());
    if (pending != null && (force || flushDelayMs(partition) == 0)) {
      commit(partition, pending);
    }
  }

  @Override
  public long flushDelayMs(AssignedPartition partition) {
    PendingFiles pending = pendingByPartition.get(partition.index());
    return pending == null
        ? PipeSource.UNTIL_WOKEN
        : Math.max(0, target.rollMs() - (System.nanoTime() - pending.startNanos) / 1_000_000);
  }

  @Override
  public void discard(AssignedPartition partition) {
    PendingFiles pending = pendingByPartition.remove(partition.index());
    if (pending != null && !pending.mayBeCommitted) {
      pending.files.values().forEach(staging::discard);
    }
  }

  /**
   * Appends lines until the pending files are full, and returns the index of the first line left.
   */
  private int stage(
      AssignedPartition partition,
      PendingFiles pending,
      List<PipeRecord> records,
      List<byte[]> lines,
      int from)
      throws IOException {
    Map<StagedFile, ByteArrayOutputStream> additions = new HashMap<>();
    int at = from;
    for (; at < records.size() && !isFull(pending); at++) {
      if (lines.get(at).length == 0) {
        continue;
      }
      PipeRecord record = records.get(at);
      LocalDate date = dateOf(record.message().timestamp());
      StagedFile file = pending.files.get(date);
      if (file == null) {
        file =
            new StagedFile(
                partition.tag(), pending.token, date, record.nextPosition().offset() - 1, false);
        staging.create(file);
        pending.files.put(date, file);
      }
      ByteArrayOutputStream addition =
          additions.computeIfAbsent(file, unused -> new ByteArrayOutputStream());
      addition.writeBytes(lines.get(at));
      addition.write('\n');
      pending.bytes += lines.get(at).length + 1;
    }
    for (Map.Entry<StagedFile, ByteArrayOutputStream> addition : additions.entrySet()) {
      byte[] bytes = addition.getValue().toByteArray();
      pending.checksumOf(addition.getKey()).update(bytes);
      staging.append(addition.getKey(), bytes);
    }
    return at;
  }

  private void commit(AssignedPartition partition, PendingFiles pending) throws IOException {
    for (Map.Entry<LocalDate, StagedFile> file : pending.files.entrySet()) {
      file.setValue(
          staging.seal(file.getValue(), pending.checksumOf(file.getValue()), target.gzip()));
    }
    staging.fsync();
    pending.mayBeCommitted = true;
    partition.commit(
        partition
            .stored()
            .at(partition.position())
            .withFileToken(context.config().get(Settings.NODE), pending.token));
    for (StagedFile file : pending.files.values()) {
      staging.publish(file, prefixOf(partition));
    }
    pendingByPartition.remove(partition.index());
  }

  private boolean isFull(PendingFiles pending) {
    return pending.bytes >= target.rollBytes() || pending.files.size() >= MAX_STAGED_FILES;
  }

  /** Empty for a tombstone where only values are written. */
  private byte[] lineOf(PipeRecord record) throws RecordRejectedException {
    if (!target.valuesOnly()) {
      return context.schemas().decode(record).json(false);
    }
    RecordContents message = record.message();
    byte[] value =
        RecordTransform.jsonOf(message, context.schemas().of(message).decode(message.value()));
    if (value != null && !JsonValue.isValid(value)) {
      throw new RecordRejectedException("Its value is not JSON");
    }
    return value == null
        ? new byte[0]
        : new JsonWriter(value.length).embed(value, 0, value.length).toBytes();
  }

  private String prefixOf(AssignedPartition partition) {
    return context.pipe().name() + "-" + partition.tag();
  }

  private static LocalDate dateOf(long timestamp) {
    long millis =
        timestamp < 0 ? System.currentTimeMillis() : Math.min(timestamp, MAX_TIMESTAMP_MS);
    return LocalDate.ofInstant(Instant.ofEpochMilli(millis), ZoneOffset.UTC);
  }
}
