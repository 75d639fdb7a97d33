package dev.millrace.net;

import dev.millrace.log.read.Slice;
import dev.millrace.model.Payload;
import io.netty.util.ReferenceCountUtil;
import java.util.Objects;

/** Hands slices of segments to Netty channels without reading them into memory first. */
public final class SliceTransfers {
  /** Up to this size, a copy costs less than the two more system calls of a file region. */
  public static final int MAX_COPIED_BYTES = 16 << 10;

  private SliceTransfers() {}

  /** Whether {@link #of} takes this payload. */
  public static boolean isInFile(Payload payload) {
    return payload instanceof Slice slice && slice.channel() != null;
  }

  /**
   * What to write to the channel: a file region or, under TLS, an input for a {@code
   * ChunkedWriteHandler}. It takes the payload over.
   *
   * @param closeSocket is run, on any thread, if the rest of the bytes can no longer be sent
   */
  public static Object of(Payload inFile, boolean isEncrypted, Runnable closeSocket) {
    var slice = (Slice) inFile;
    slice.onTruncated(closeSocket);
    return isEncrypted
        ? new ChunkedSliceInput(slice, closeSocket)
        : new SliceFileRegion(Objects.requireNonNull(slice.channel()), slice);
  }

  /** Releases a transfer, or a buffer, that will not be written. */
  public static void discard(Object part) {
    if (part instanceof ChunkedSliceInput chunks) {
      chunks.close();
    } else {
      ReferenceCountUtil.release(part);
    }
  }
}
