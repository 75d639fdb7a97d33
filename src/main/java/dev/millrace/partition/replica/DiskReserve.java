package dev.millrace.partition.replica;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.partition.api.PartitionRequest.DiskUsage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A filler file that is deleted when the disk fills. Producers are then rejected, and the freed
 * space goes to what lets a node recover: groups keep committing offsets, and topics can be
 * deleted.
 */
public final class DiskReserve {
  private static final Logger LOG = LoggerFactory.getLogger(DiskReserve.class);
  private static final long MAX_BYTES = 4 << 20;
  private static final int DISK_SHARE = 64;

  private final Disk disk;
  private final Path folder;
  private final Path file;
  private final Executor workers;
  private final AtomicBoolean checking = new AtomicBoolean();
  private volatile boolean released;
  private volatile boolean writesFail;
  private volatile long freeBytes;
  private volatile long totalBytes;
  private boolean allocated;

  public DiskReserve(Disk disk, Path folder, Executor workers) {
    this.disk = disk;
    this.folder = folder;
    this.file = folder.resolve("reserve");
    this.workers = workers;
  }

  /** While this is true, only the internal topics may grow. */
  public boolean isDiskFull() {
    return released;
  }

  /** As of the last check, so that a stalled disk does not hold a scrape up. */
  public long freeBytes() {
    return freeBytes;
  }

  public long totalBytes() {
    return totalBytes;
  }

  /** Checks the free space on a worker. Call about once a second, from any thread. */
  public void check() {
    writesFail = false;
    scheduleCheck();
  }

  /** Blocks on the disk. */
  public DiskUsage measure() throws IOException {
    return new DiskUsage(folder.toString(), disk.totalBytes(folder), disk.usableBytes(folder));
  }

  public void onWriteFailed(String partition, IOException cause) {
    if (!writesFail) {
      writesFail = true;
      LOG.warn("{} could not be written to: {}", partition, cause.getMessage());
      scheduleCheck();
    }
  }

  private void scheduleCheck() {
    if (checking.compareAndSet(false, true)) {
      workers.execute(
          () -> {
            try {
              adjust();
            } catch (IOException e) {
              LOG.debug("The disk reserve could not be adjusted", e);
            } finally {
              checking.set(false);
            }
          });
    }
  }

  /** Blocks. Call it before the first {@link #check}, to make room for the node's recovery. */
  public void releaseIfFull() throws IOException {
    if (!released && disk.usableBytes(folder) < size()) {
      released = true;
      allocated = false;
      disk.delete(file);
      LOG.warn("The disk of {} is full: writes are refused until there is room", folder);
    }
  }

  private long size() throws IOException {
    totalBytes = disk.totalBytes(folder);
    return Math.min(MAX_BYTES, totalBytes / DISK_SHARE);
  }

  private void adjust() throws IOException {
    long size = size();
    long free = disk.usableBytes(folder);
    freeBytes = free;
    if (free < size) {
      releaseIfFull();
    } else if (!allocated && free >= 3 * size) {
      // Three times, so that allocating the reserve does not fill the disk again at once.
      if (released) {
        released = false;
        LOG.info("The disk of {} has room again", folder);
      }
      fill(size);
      allocated = true;
    }
  }

  private void fill(long size) throws IOException {
    try (DiskFile filler = disk.open(file)) {
      ByteBuffer zeros = ByteBuffer.allocate(64 << 10);
      for (long at = filler.size(); at < size; at += zeros.limit()) {
        filler.write(at, zeros.clear().limit((int) Math.min(zeros.capacity(), size - at)));
      }
    }
  }
}
