package dev.millrace.log.format;

import static dev.millrace.log.format.StateFiles.FRAME;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The stored recovery point and log start offset. A checkpoint fits in one sector, so overwriting
 * it cannot tear it.
 *
 * <pre>
 * 0 segment base   8 position   16 offset   24 start offset   32 time of the last append
 * </pre>
 */
public record Checkpoint(RecoveryPoint recoveryPoint, long startOffset, long lastAppendMs) {
  private static final int BODY_BYTES = 5 * Long.BYTES;
  public static final int BYTES = FRAME.headerBytes() + BODY_BYTES;

  public byte[] encode() {
    return FRAME.seal(
        FRAME
            .begin(BODY_BYTES)
            .putLong(recoveryPoint.segmentBase())
            .putLong(recoveryPoint.position())
            .putLong(recoveryPoint.offset())
            .putLong(startOffset)
            .putLong(lastAppendMs));
  }

  static @Nullable Checkpoint decode(byte[] bytes, Path file) {
    Checkpoint found = FRAME.read(bytes, 0, file, Checkpoint::read);
    return found != null && found.isPossible() ? found : null;
  }

  private boolean isPossible() {
    return startOffset >= 0
        && recoveryPoint.segmentBase() >= 0
        && recoveryPoint.position() >= 0
        && recoveryPoint.offset() >= recoveryPoint.segmentBase();
  }

  private static Checkpoint read(ByteBuffer in) {
    RecoveryPoint recoveryPoint = new RecoveryPoint(in.getLong(), in.getLong(), in.getLong());
    return new Checkpoint(recoveryPoint, in.getLong(), in.getLong());
  }
}
