package dev.millrace.log;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How far the log was flushed. It fits in one sector, so overwriting it does not tear it.
 *
 * <pre>
 * 0 segment base   8 position   16 offset   24 start offset   32 time of the last append
 * </pre>
 */
record Checkpoint(FlushPoint flushed, long startOffset, long lastAppendMs) {
  private static final int BODY_BYTES = 5 * Long.BYTES;
  static final int BYTES = Frame.HEADER_BYTES + BODY_BYTES;

  byte[] encode() {
    return Frame.seal(
        Frame.begin(BODY_BYTES)
            .putLong(flushed.segmentBase())
            .putLong(flushed.position())
            .putLong(flushed.offset())
            .putLong(startOffset)
            .putLong(lastAppendMs));
  }

  static @Nullable Checkpoint decode(byte[] bytes, Path file) {
    Checkpoint found = Frame.read(bytes, 0, file, Checkpoint::read);
    return found != null && found.isPossible() ? found : null;
  }

  private boolean isPossible() {
    return startOffset >= 0
        && flushed.segmentBase() >= 0
        && flushed.position() >= 0
        && flushed.offset() >= flushed.segmentBase();
  }

  private static Checkpoint read(ByteBuffer in) {
    FlushPoint flushed = new FlushPoint(in.getLong(), in.getLong(), in.getLong());
    return new Checkpoint(flushed, in.getLong(), in.getLong());
  }
}
