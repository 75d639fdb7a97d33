package dev.millrace.metadata.store;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.LENGTH;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.model.StartupException;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file that holds a single node's metadata, as a list of changes. Every method blocks.
 *
 * <pre>
 * header: "MRMJ", version (4), flushed length (8), CRC-32C of the flushed length (4)
 * entry:  length (4), CRC-32C of the changes (4), changes
 * </pre>
 *
 * The flushed length is written after each flush. It tells a torn last entry, which was never
 * acknowledged and is dropped, from damage, which stops the node.
 */
public final class MetadataJournal {
  private static final Logger LOG = LoggerFactory.getLogger(MetadataJournal.class);

  /** A journal alone must not be restored: it would hide topics and give out epochs again. */
  public static final String ADVICE =
      "restore the whole data-dir from one backup, or go on with an old journal or none by `millrace log repair --accept-journal` (no data was changed)";

  private static final int MAGIC = 0x4d524d4a;
  private static final int VERSION = 1;
  private static final int FLUSHED_AT = 8;
  private static final int HEADER_BYTES = 20;

  private static final long MIN_REWRITE_BYTES = 256 << 10;
  private static final ChecksummedFrame FLUSHED_LENGTH = ChecksummedFrame.of(BODY, CHECKSUM);
  private static final ChecksummedFrame ENTRY = ChecksummedFrame.of(LENGTH, CHECKSUM, BODY);

  private final Disk disk;
  private final Path path;
  private Metadata loaded = Metadata.EMPTY;
  private long length;
  private long rewriteAtLength = MIN_REWRITE_BYTES;

  /**
   * After a failed write, or a crash during one, the disk may not hold the tail that reads show,
   * and an fsync need not say so. The next write then replaces the whole file.
   */
  private boolean isTailInDoubt;

  private MetadataJournal(Disk disk, Path path) {
    this.disk = disk;
    this.path = path;
  }

  /** A missing file is an empty journal. */
  public static MetadataJournal open(Disk disk, Path path) throws IOException {
    var journal = new MetadataJournal(disk, path);
    if (disk.exists(path)) {
      journal.replay(ByteBuffer.wrap(disk.readAll(path)));
    }
    return journal;
  }

  /** Refuses a journal that is older than the data beside it. */
  public void requireCurrent(NodeProgress progress) {
    if (loaded.version() < progress.journalVersion()) {
      throw new StartupException(
          "%s is missing, or older than the data beside it: it has %d of %d changes. Put the current one back, or %s"
              .formatted(path, loaded.version(), progress.journalVersion(), ADVICE));
    }
  }

  /** The metadata as it was when the journal was opened. */
  public Metadata loaded() {
    return loaded;
  }

  /**
   * Stores the changes atomically, and fsyncs. {@code result} is the metadata after the changes.
   */
  public void append(List<MetadataChange> changes, Metadata result) throws IOException {
    boolean mustRewrite = isTailInDoubt || length == 0;
    isTailInDoubt = true;
    if (mustRewrite || length >= rewriteAtLength) {
      rewrite(result);
    } else {
      extend(encodeEntry(changes));
    }
    isTailInDoubt = false;
  }

  private void extend(ByteBuffer entry) throws IOException {
    long end = length + entry.remaining();
    try (DiskFile file = disk.openExisting(path)) {
      file.write(length, entry);
      file.sync();
      file.write(FLUSHED_AT, encodeFlushedLength(end));
    }
    length = end;
  }

  private void rewrite(Metadata metadata) throws IOException {
    ByteBuffer entry = encodeEntry(metadata.snapshot());
    ByteBuffer whole = ByteBuffer.allocate(HEADER_BYTES + entry.remaining());
    whole.putInt(MAGIC).putInt(VERSION).put(encodeFlushedLength(whole.capacity())).put(entry);
    disk.replace(path, whole.array());
    length = whole.capacity();
    rewriteAtLength = Math.max(MIN_REWRITE_BYTES, 2 * length);
  }

  private void replay(ByteBuffer file) {
    long flushed = readHeader(file);
    var metadata = new Metadata.Builder();
    length = HEADER_BYTES;
    for (byte[] changes = nextEntry(file); changes != null; changes = nextEntry(file)) {
      try {
        MetadataChangeCodec.decode(changes).forEach(metadata::apply);
      } catch (RuntimeException e) {
        throw unreadable(length, e);
      }
      length = file.position();
    }
    if (length < flushed) {
      throw damaged(length);
    }
    if (length < file.limit()) {
      LOG.warn("{}: dropping an unfinished entry at byte {}", path, length);
    }
    isTailInDoubt = flushed < file.limit();
    loaded = metadata.build();
  }

  /** Returns the length that is known to have been flushed. */
  private long readHeader(ByteBuffer file) {
    if (file.remaining() < HEADER_BYTES || file.getInt() != MAGIC) {
      throw damaged(0);
    }
    int version = file.getInt();
    if (version != VERSION) {
      throw StartupException.laterFormat(path, version, VERSION);
    }
    ByteBuffer flushed =
        FLUSHED_LENGTH.open(file.slice(FLUSHED_AT, HEADER_BYTES - FLUSHED_AT), path);
    file.position(HEADER_BYTES);
    // Even if the flushed length is corrupt, the first entry was written with the file and cannot
    // be torn.
    return flushed == null ? HEADER_BYTES + 1 : flushed.getLong();
  }

  /** Null at the end of the file, and at an entry that is torn or corrupt. */
  private byte @Nullable [] nextEntry(ByteBuffer file) {
    ByteBuffer changes = ENTRY.open(file, path);
    // No entry is empty, but the zeros of a torn tail would pass for one.
    return changes == null || !changes.hasRemaining() ? null : ChecksummedFrame.toArray(changes);
  }

  private static ByteBuffer encodeEntry(List<MetadataChange> changes) {
    return ByteBuffer.wrap(ENTRY.wrap(MetadataChangeCodec.encode(changes)));
  }

  private static ByteBuffer encodeFlushedLength(long length) {
    return ByteBuffer.wrap(FLUSHED_LENGTH.seal(FLUSHED_LENGTH.begin(Long.BYTES).putLong(length)));
  }

  /** For an entry whose checksum is right, and whose changes make no sense. */
  private StartupException unreadable(long position, RuntimeException failure) {
    Throwable cause =
        failure instanceof UncheckedIOException wrapper
            ? Objects.requireNonNull(wrapper.getCause())
            : failure;
    String why = cause instanceof EOFException ? "a change is cut short" : cause.getMessage();
    return new StartupException(
        "%s cannot be read at byte %d: %s".formatted(path, position, why == null ? cause : why),
        cause);
  }

  private StartupException damaged(long position) {
    return new StartupException(path + " is damaged at byte " + position + "; " + ADVICE);
  }
}
