package dev.millrace.record;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Undoes one changed byte of a batch, which its checksum locates. Worse damage passes for that at
 * most once in 4,096 times, so use it only for records that can be checked further.
 */
public final class BatchCorrector {
  /** The most errors that are tried, of the 2^32 that a checksum tells apart. */
  private static final int MAX_CANDIDATES = 1 << 20;

  /** Above a thirty-second of this, only a changed bit is undone. */
  public static final int MAX_BYTES = MAX_CANDIDATES / Byte.SIZE;

  private static final int CRC32C_POLYNOMIAL = 0x82F63B78;

  private BatchCorrector() {}

  /**
   * The batch that these bytes were, or null if they were several or have worse damage. No checksum
   * covers its offset and epoch, so it ends at {@code toOffset}, in the given epoch.
   */
  public static @Nullable Batch correct(byte[] damaged, long fromOffset, long toOffset, int epoch) {
    if (damaged.length < Batch.HEADER_BYTES || damaged.length > MAX_BYTES) {
      return null;
    }
    ByteBuf bytes = Unpooled.copiedBuffer(damaged);
    bytes.setInt(Batch.LENGTH_AT, damaged.length - Batch.PREFIX_BYTES);
    bytes.setByte(Batch.MAGIC_AT, Batch.MAGIC);
    Batch batch = Batch.of(bytes);
    var checksum = new CRC32C();
    checksum.update(damaged, Batch.CHECKED_FROM, damaged.length - Batch.CHECKED_FROM);
    int syndrome = (int) checksum.getValue() ^ batch.storedChecksum();
    if (!isWithinOneByte(syndrome) && !undoChangedByte(bytes, syndrome)) {
      return null;
    }
    batch.updateChecksum();
    batch.assignOffset(toOffset - batch.lastOffsetDelta() - 1, epoch);
    return batch.lastOffsetDelta() >= 0 && batch.baseOffset() >= fromOffset ? batch : null;
  }

  /** Then it is the stored checksum that changed, or else nothing that it covers. */
  private static boolean isWithinOneByte(int syndrome) {
    int lowestByte = Integer.numberOfTrailingZeros(syndrome) / Byte.SIZE;
    return syndrome >>> (lowestByte * Byte.SIZE) >>> Byte.SIZE == 0;
  }

  /** Runs the checksum backwards. At the changed byte, all that is left of it is the change. */
  private static boolean undoChangedByte(ByteBuf bytes, int syndrome) {
    int maxBits = bytes.readableBytes() * 255 <= MAX_CANDIDATES ? Byte.SIZE : 1;
    int found = 0;
    int state = syndrome;
    for (int at = bytes.readableBytes() - 1; at >= Batch.CHECKED_FROM; at--) {
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        state = state < 0 ? ((state ^ CRC32C_POLYNOMIAL) << 1) | 1 : state << 1;
      }
      if (state >>> Byte.SIZE == 0 && Integer.bitCount(state) <= maxBits) {
        bytes.setByte(at, bytes.getByte(at) ^ state);
        found++;
      }
    }
    return found == 1;
  }
}
