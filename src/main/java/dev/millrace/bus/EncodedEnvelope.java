package dev.millrace.bus;

import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;

/**
 * An envelope on its way to another node: the bytes of {@code head}, and then those of the
 * payloads, which are still where the sender had them. The holder releases it.
 */
public record EncodedEnvelope(ByteBuf head, List<Payload> payloads) {
  public int size() {
    int size = head.readableBytes();
    for (Payload payload : payloads) {
      size = Math.addExact(size, payload.size());
    }
    return size;
  }

  /** Copies all of it, and releases it even if a file cannot be read. */
  public byte[] toByteArray() throws IOException {
    try {
      byte[] bytes = new byte[size()];
      ByteBuf whole = Unpooled.wrappedBuffer(bytes).clear().writeBytes(head);
      for (Payload payload : payloads) {
        payload.copyUncheckedTo(whole);
      }
      return bytes;
    } finally {
      release();
    }
  }

  /** The head is on the heap, so only the payloads need this. */
  public void release() {
    payloads.forEach(Payload::release);
  }
}
