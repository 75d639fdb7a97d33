package dev.millrace.partition;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.partition.PartitionRequest.DiskUse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file of filler that is given up when the disk fills. Producers are then refused, and the room
 * goes to what gets a node out of that state: groups go on reading, and topics can be deleted.
 */
public final class DiskReserve {
  private static final Logger LOG = LoggerFactory.getLogger(DiskReserve.class);
  private static final long MOST_BYTES = 4 << 20;
  private static final int DISK_SHARE = 64;

  private final Disk disk;
  private final Path folder;
  private final Path file;
  private final Executor workers;
  private final AtomicBoolean looking = new AtomicBoolean();
  private volatile boolean spent;
  private volatile boolean writesFail;
  private boolean held;

  public DiskReserve(Disk disk, Path folder, Executor workers) {
    this.disk = disk;
    this.folder = folder;
    this.file = folder.resolve("reserve");
    this.workers = workers;
  }

  /** While this holds, only the node's own logs may grow. */
  public boolean isSpent() {
    return spent;
  }

  /** Looks at the disk, on a worker. Call it about once a second, from any thread. */
  public void review() {
    writesFail = false;
    look();
  }

  /** Blocks. */
  DiskUse measure() throws IOException {
    return new DiskUse(folder.toString(), disk.totalBytes(folder), disk.usableBytes(folder));
  }

  void onWriteFailed(Partition partition, IOException cause) {
    if (!writesFail) {
      writesFail = true;
      LOG.warn("{} could not be written to: {}", partition, cause.getMessage());
      look();
    }
  }

  private void look() {
    if (looking.compareAndSet(false, true)) {
      workers.execute(
          () -> {
            try {
              adjust();
            } catch (IOException e) {
              LOG.debug("The disk reserve could not be adjusted", e);
            } finally {
              looking.set(false);
            }
          });
    }
  }

  private void adjust() throws IOException {
    long size = Math.min(MOST_BYTES, disk.totalBytes(folder) / DISK_SHARE);
    long free = disk.usableBytes(folder);
    if (!spent && free < size) {
      spent = true;
      held = false;
      disk.delete(file);
      LOG.warn("The disk of {} is full: writes are refused until there is room", folder);
    } else if (!held && free >= 3 * size) {
      // Three times, so that taking the reserve back does not fill the disk again at once.
      if (spent) {
        spent = false;
        LOG.info("The disk of {} has room again", folder);
      }
      fill(size);
      held = true;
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
