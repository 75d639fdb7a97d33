package dev.millrace.log.repair;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * The response to a {@link RepairRead}.
 *
 * @param batches all that the log has from the offset up to {@code nextOffset}, where the last one
 *     ends. If there are none, it has no sound copy of those offsets
 * @param compactedOffset how far that log has been compacted
 */
public record RepairData(ByteBuf batches, long nextOffset, long compactedOffset) {
  public static RepairData noneBelow(long nextOffset) {
    return new RepairData(Unpooled.EMPTY_BUFFER, nextOffset, 0);
  }

  public boolean hasBatches() {
    return batches.isReadable();
  }
}
