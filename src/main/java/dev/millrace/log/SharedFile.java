package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.model.Workers;
import java.io.IOException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A segment's open file, which closes when the last of its holders, on any thread, lets go. */
final class SharedFile {
  private static final Logger LOG = LoggerFactory.getLogger(SharedFile.class);

  private final DiskFile file;
  private final Segment segment;
  private final Workers workers;
  private final AtomicInteger holders = new AtomicInteger(1);

  /** The caller is the first holder. */
  SharedFile(DiskFile file, Segment segment, Workers workers) {
    this.file = file;
    this.segment = segment;
    this.workers = workers;
  }

  /** Holds the segment's file, if it is open. */
  static @Nullable SharedFile pinIfOpen(Segment segment) {
    SharedFile shared = segment.file;
    return shared != null && shared.holders.getAndUpdate(n -> n == 0 ? 0 : n + 1) > 0
        ? shared
        : null;
  }

  DiskFile file() {
    return file;
  }

  /** Adds a holder, while another is known to hold it. */
  SharedFile pin() {
    holders.incrementAndGet();
    return this;
  }

  void release() {
    if (holders.decrementAndGet() > 0) {
      return;
    }
    if (!segment.retired) {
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
      LOG.warn("Could not close segment {}: {}", segment.baseOffset, failure.toString());
    }
    return null;
  }
}
