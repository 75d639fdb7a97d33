package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.RecentBatches;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LocalLog;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

/** Writes batches to the active segment, on the event loop. */
final class LogAppender {
  private final LocalLog log;
  private final OpenFiles files;
  private final ByteBuffer staging;

  /** The segments with recent batches, oldest first. */
  private final Deque<Segment> withRecentBatches = new ArrayDeque<>(2);

  LogAppender(LocalLog log, OpenFiles files, ByteBuffer staging) {
    this.log = log;
    this.files = files;
    this.staging = staging;
  }

  void append(List<ByteBuf> batches, LogSettings settings) throws IOException {
    long bytes = validateAndMeasure(batches);
    Segment segment = segmentFor(bytes, settings);
    write(segment, batches, bytes);
    RecentBatches recent = segment.recent;
    if (recent == null) {
      recent = new RecentBatches(segment.end(), log.appendedBytes);
      segment.recent = recent;
      withRecentBatches.add(segment);
    }
    log.sizeBytes += bytes;
    log.appendedBytes += bytes;
    for (int i = 0; i < batches.size(); i++) {
      Batch header = Batch.of(batches.get(i));
      recent.add(segment, header, log.nowMs);
      segment.add(header, log.nowMs);
      log.epochs = log.epochs.with(header);
      log.state.apply(header, log.nowMs);
    }
  }

  /** Frees the memory that locates batches which are recent no longer. */
  void expireRecent() {
    for (Segment oldest = withRecentBatches.peek();
        oldest != null;
        oldest = withRecentBatches.peek()) {
      if (oldest.recent != null && oldest.recent.expire(log.nowMs, log.appendedBytes)) {
        return;
      }
      oldest.recent = null;
      withRecentBatches.remove();
    }
  }

  /** A batch out of place would later read as damage, so it must not reach the disk. */
  private long validateAndMeasure(List<ByteBuf> batches) {
    long bytes = 0;
    long offset = log.endOffset();
    for (int i = 0; i < batches.size(); i++) {
      ByteBuf buffer = batches.get(i);
      Batch header = Batch.of(buffer);
      long nextOffset = header.nextOffset();
      if (header.baseOffset() < offset
          || nextOffset <= header.baseOffset()
          || header.size() != buffer.readableBytes()) {
        throw new IllegalArgumentException(
            "The batch at offset " + header.baseOffset() + " cannot follow offset " + offset);
      }
      offset = nextOffset;
      bytes += buffer.readableBytes();
    }
    return bytes;
  }

  private Segment segmentFor(long bytes, LogSettings settings) {
    Segment active = log.active();
    if (active.size + bytes > Math.min(settings.segmentBytes(), Integer.MAX_VALUE)
        || log.nowMs - active.firstAppendMs > settings.segmentMs()) {
      log.roll();
    }
    return log.active();
  }

  private void write(Segment segment, List<ByteBuf> batches, long bytes) throws IOException {
    if (log.virgin) {
      log.folder.checkpoints().markNeverFlushed();
      log.virgin = false;
    }
    log.newFiles |= segment.size == 0;
    DiskFile file = files.get(segment, log.folder).file();
    segment.unsynced = true;
    log.writes++;
    try {
      file.write(segment.size, gather(batches, bytes));
    } catch (IOException failure) {
      try {
        file.truncate(segment.size);
      } catch (IOException truncateFailure) {
        log.takeOffline(truncateFailure);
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
