package dev.millrace.log.format;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The two files that let recovery skip reading segments. {@code checkpoint} is overwritten after
 * each flush, without an fsync, and a recent snapshot follows the checkpoint in the same file.
 * {@code snapshot} is an older, durable snapshot, for when a power cut tears the recent one.
 */
public record CheckpointFiles(Disk disk, Path folder) {
  /** The contents of both files. A part that is missing or corrupt is null. */
  public record Saved(
      @Nullable Checkpoint checkpoint,
      @Nullable LogSnapshot recent,
      @Nullable LogSnapshot durable) {}

  public Saved read() throws IOException {
    byte[] both = readIfExists(checkpoint());
    return new Saved(
        Checkpoint.decode(both, checkpoint()),
        LogSnapshot.decode(both, Checkpoint.BYTES, checkpoint()),
        LogSnapshot.decode(readIfExists(snapshot()), 0, snapshot()));
  }

  /** Records that nothing was flushed yet, so that recovery does not suspect a lost checkpoint. */
  public void markNeverFlushed() throws IOException {
    disk.open(neverFlushedMarker()).close();
  }

  public boolean isNeverFlushed() throws IOException {
    return disk.exists(neverFlushedMarker()) && !disk.exists(checkpoint());
  }

  /**
   * The first checkpoint is fsynced before it gets its name, so that a power cut cannot tear it.
   */
  public void writeFirst(Checkpoint checkpoint, byte[] snapshot) throws IOException {
    Path target = disk.exists(neverFlushedMarker()) ? neverFlushedMarker() : checkpoint();
    try (DiskFile file = disk.open(target)) {
      file.write(0, join(checkpoint, snapshot));
      file.sync();
    }
    if (!target.equals(checkpoint())) {
      disk.move(target, checkpoint());
    }
  }

  /** With an empty {@code snapshot}, the stored recent snapshot stays. */
  public void write(Checkpoint checkpoint, byte[] snapshot) throws IOException {
    try (DiskFile file = disk.open(checkpoint())) {
      file.write(0, join(checkpoint, snapshot));
    }
  }

  /**
   * Fsyncs the checkpoint. A node that stops cleanly is trusted to know what it stored, even after
   * a power cut.
   */
  public void sync() throws IOException {
    if (disk.exists(checkpoint())) {
      try (DiskFile file = disk.openExisting(checkpoint())) {
        file.sync();
      }
      disk.syncDirectory(folder);
    }
  }

  public void writeDurable(byte[] snapshot) throws IOException {
    disk.replace(snapshot(), snapshot);
  }

  /** Makes a file that is already fsynced the durable snapshot. */
  void adoptDurable(Path file) throws IOException {
    disk.move(file, snapshot());
  }

  /** Durably replaces the checkpoint, if there is one. Needs no disk space. */
  public void overwrite(Checkpoint checkpoint) throws IOException {
    overwrite(checkpoint, Long.MAX_VALUE);
  }

  /**
   * Durably moves the checkpoint back and drops the recent snapshot, and the durable one if asked.
   * Needs no disk space.
   */
  public void rewind(Checkpoint earlier, boolean dropDurable) throws IOException {
    if (dropDurable) {
      disk.delete(snapshot());
    }
    disk.syncDirectory(folder);
    overwrite(earlier, Checkpoint.BYTES);
  }

  private void overwrite(Checkpoint checkpoint, long maxFileBytes) throws IOException {
    if (disk.exists(checkpoint())) {
      try (DiskFile file = disk.openExisting(checkpoint())) {
        if (file.size() >= Checkpoint.BYTES) {
          file.truncate(maxFileBytes);
          file.write(0, ByteBuffer.wrap(checkpoint.encode()));
          file.sync();
        }
      }
    }
  }

  private static ByteBuffer join(Checkpoint checkpoint, byte[] snapshot) {
    ByteBuffer both = ByteBuffer.allocate(Checkpoint.BYTES + snapshot.length);
    return both.put(checkpoint.encode()).put(snapshot).flip();
  }

  private byte[] readIfExists(Path file) throws IOException {
    return disk.exists(file) ? disk.readAll(file) : new byte[0];
  }

  private Path checkpoint() {
    return folder.resolve("checkpoint");
  }

  private Path neverFlushedMarker() {
    return folder.resolve("checkpoint.new");
  }

  private Path snapshot() {
    return folder.resolve("snapshot");
  }
}
