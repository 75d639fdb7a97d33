package dev.millrace.record;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;

/**
 * Adds up the sizes that snappy blocks claim. The library allocates a block's claimed size before
 * it reads the block, so a cap on its output would come too late.
 *
 * <p>Snappy data is one bare block, or a 16-byte header followed by blocks that each have a length.
 */
final class SnappyBlocks {
  private static final long STREAM_MAGIC = 0x82534E4150505900L;
  private static final int STREAM_HEADER_BYTES = 16;

  private SnappyBlocks() {}

  static void requireAtMost(ByteBuf compressed, int maxBytes) {
    if (claimedBytes(compressed.duplicate()) > maxBytes) {
      throw CompressionCodec.tooLarge(maxBytes);
    }
  }

  private static long claimedBytes(ByteBuf in) {
    if (!atStreamHeader(in)) {
      return blockClaim(in);
    }
    long total = 0;
    while (in.readableBytes() >= Integer.BYTES) {
      if (atStreamHeader(in)) {
        in.skipBytes(STREAM_HEADER_BYTES);
        continue;
      }
      int length = in.readInt();
      if (length < 0 || length > in.readableBytes()) {
        throw malformed();
      }
      total += blockClaim(in.readSlice(length));
    }
    return total;
  }

  private static boolean atStreamHeader(ByteBuf in) {
    return in.isReadable(STREAM_HEADER_BYTES) && in.getLong(in.readerIndex()) == STREAM_MAGIC;
  }

  private static long blockClaim(ByteBuf block) {
    long claim = 0;
    for (int shift = 0; shift < 35 && block.isReadable(); shift += 7) {
      byte next = block.readByte();
      claim |= (long) (next & 0x7f) << shift;
      if (next >= 0) {
        return claim;
      }
    }
    throw malformed();
  }

  private static BrokerException malformed() {
    return new BrokerException(ErrorCode.CORRUPT_MESSAGE, "The records are not valid snappy data");
  }
}
