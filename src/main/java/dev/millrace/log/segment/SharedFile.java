package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.model.Workers;
import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A segment's open file, reference counted. The last release, on any thread, closes it. */
public final class SharedFile {
  private static final Logger LOG = LoggerFactory.getLogger(SharedFile.class);

  private final DiskFile file;
  private final Segment segment;
  private final Workers workers;
  private final AtomicInteger refCount = new AtomicInteger(1);

  /** The caller holds the first reference. */
  public SharedFile(DiskFile file, Segment segment, Workers workers) {
    this.file = file;
    this.segment = segment;
    this.workers = workers;
  }

  /** Retains the segment's file, if it is open. */
  public static @Nullable SharedFile retainIfOpen(Segment segment) {
    SharedFile shared = segment.latestFile();
    return shared != null && shared.refCount.getAndUpdate(n -> n == 0 ? 0 : n + 1) > 0
        ? shared
        : null;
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
    if (!segment.isRetired()) {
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
      LOG.warn("Could not close segment {}: {}", segment.baseOffset(), failure.toString());
    }
    return null;
  }
}
