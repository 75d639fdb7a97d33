package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.model.Workers;
import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A segment's open file, reference counted. The last release, on any thread, closes it. */
public final class SharedFile {
  private static final Logger LOG = LoggerFactory.getLogger(SharedFile.class);

  private final DiskFile file;
  private final long baseOffset;
  private final BooleanSupplier isDeleted;
  private final Workers workers;
  private final AtomicInteger refCount = new AtomicInteger(1);

  /** The caller holds the first reference. */
  SharedFile(DiskFile file, long baseOffset, BooleanSupplier isDeleted, Workers workers) {
    this.file = file;
    this.baseOffset = baseOffset;
    this.isDeleted = isDeleted;
    this.workers = workers;
  }

  /** Adds a reference, unless the file has closed. Returns whether it did. */
  public boolean tryRetain() {
    return refCount.getAndUpdate(n -> n == 0 ? 0 : n + 1) > 0;
  }

  public DiskFile file() {
    return file;
  }

  /** Adds a reference. The file must be known to have another. */
  public SharedFile retain() {
    refCount.incrementAndGet();
    return this;
  }

  public void release() {
    if (refCount.decrementAndGet() > 0) {
      return;
    }
    if (!isDeleted.getAsBoolean()) {
      close();
      return;
    }
    // Closing a deleted file is what frees its blocks, and takes as long as deleting it.
    try {
      workers.run(this::close);
    } catch (RejectedExecutionException shuttingDown) {
      close();
    }
  }

  private @Nullable Void close() {
    try {
      file.close();
    } catch (IOException failure) {
      LOG.warn("Could not close segment {}: {}", baseOffset, failure.toString());
    }
    return null;
  }
}
