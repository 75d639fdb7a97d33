package dev.millrace.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;
import java.util.function.IntSupplier;

/**
 * Netty's adaptive read buffer sizes, which grow with a connection's traffic, under a cap that can
 * change.
 */
public final class CappedRecvAllocator extends AdaptiveRecvByteBufAllocator {
  public static final int MAX_BYTES = 512 << 10;

  /**
   * Stops a read while the cap is 0. Once the client has closed its end, epoll reads on to the end
   * of the stream although reading is turned off, and only an exception stops that. The bytes stay
   * with the kernel until reading resumes.
   */
  public static final class ReadPostponedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private ReadPostponedException() {
      super(null, null, false, false);
    }
  }

  /**
   * Netty's allocator recycles buffers up to this size cheaply, while many larger ones make it
   * allocate and clear new chunks all the time. Its guess grows sixteenfold after any full read, so
   * a connection gets larger buffers only once it has filled one of this size.
   */
  private static final int INITIAL_LIMIT_BYTES = 16 << 10;

  private final IntSupplier capBytes;

  public CappedRecvAllocator(IntSupplier capBytes) {
    super(256, 2048, MAX_BYTES);
    this.capBytes = capBytes;
  }

  @Override
  public ExtendedHandle newHandle() {
    return new CappedHandle((ExtendedHandle) super.newHandle());
  }

  private final class CappedHandle extends DelegatingHandle implements ExtendedHandle {
    private final ExtendedHandle adaptive;
    private int limitBytes = INITIAL_LIMIT_BYTES;

    CappedHandle(ExtendedHandle adaptive) {
      super(adaptive);
      this.adaptive = adaptive;
    }

    @Override
    public ByteBuf allocate(ByteBufAllocator allocator) {
      int cap = capBytes.getAsInt();
      if (cap == 0) {
        throw new ReadPostponedException();
      }
      return allocator.ioBuffer(Math.min(guess(), Math.min(limitBytes, cap)));
    }

    @Override
    public void lastBytesRead(int bytes) {
      if (bytes >= INITIAL_LIMIT_BYTES) {
        limitBytes = MAX_BYTES;
      }
      super.lastBytesRead(bytes);
    }

    @Override
    public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
      return adaptive.continueReading(maybeMoreData);
    }
  }
}
