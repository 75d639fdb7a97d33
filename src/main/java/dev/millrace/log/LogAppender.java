package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Writes batches to the active segment, on the event loop. */
final class LogAppender {
  private final LogState log;
  private final OpenFiles files;

  /** Shared by the logs of one event loop. */
  private final ByteBuffer staging;

  LogAppender(LogState log, OpenFiles files, ByteBuffer staging) {
    this.log = log;
    this.files = files;
    this.staging = staging;
  }

  /** Returns where the batches begin. */
  RecoveryPoint append(List<ByteBuf> batches, LogSettings settings) throws IOException {
    long bytes;
    try {
      bytes = log.validateAppend(batches);
    } catch (InvariantViolation violation) {
      throw new IOException(violation.getMessage(), violation);
    }
    maybeRoll(bytes, settings);
    RecoveryPoint from = log.endPoint();
    write(log.activeSegment(), batches, bytes);
    for (int i = 0; i < batches.size(); i++) {
      log.append(Batch.of(batches.get(i)));
    }
    return from;
  }

  private void maybeRoll(long bytes, LogSettings settings) {
    Segment active = log.activeSegment();
    if (active.size() + bytes > settings.maxSegmentBytes()
        || log.nowMs() - active.firstAppendMs() > settings.segmentMs()) {
      log.roll();
    }
  }

  /** Writes all of the batches, or leaves the file as it was. */
  private void write(Segment segment, List<ByteBuf> batches, long bytes) throws IOException {
    if (segment.size() == 0) {
      if (log.isFolderUnused()) {
        log.folder().checkpoints().markNeverFlushed();
      }
      log.beginCreateFile();
    }
    SharedFile handle = files.get(segment, log.folder());
    DiskFile file = handle.file();
    log.beginWrite(handle);
    try {
      file.write(segment.size(), gather(batches, bytes));
    } catch (IOException failure) {
      try {
        file.truncate(segment.size());
      } catch (IOException truncateFailure) {
        log.status().takeOffline(truncateFailure);
        failure.addSuppressed(truncateFailure);
      }
      throw failure;
    }
  }

  /** Copying small batches together costs less than describing each to the kernel. */
  private ByteBuffer[] gather(List<ByteBuf> batches, long bytes) {
    if (batches.size() > 1 && bytes <= staging.capacity()) {
      staging.clear();
      for (int i = 0; i < batches.size(); i++) {
        ByteBuf batch = batches.get(i);
        staging.limit(staging.position() + batch.readableBytes());
        batch.getBytes(batch.readerIndex(), staging);
      }
      return new ByteBuffer[] {staging.flip()};
    }
    if (batches.size() == 1) {
      return batches.get(0).nioBuffers();
    }
    List<ByteBuffer> pieces = new ArrayList<>(batches.size());
    for (ByteBuf batch : batches) {
      Collections.addAll(pieces, batch.nioBuffers());
    }
    return pieces.toArray(new ByteBuffer[0]);
  }
}
