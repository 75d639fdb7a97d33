package dev.millrace.cluster.peer;

import static io.netty.channel.ChannelFutureListener.CLOSE_ON_FAILURE;

import dev.millrace.bus.EncodedEnvelope;
import dev.millrace.model.Payload;
import dev.millrace.net.SliceTransfers;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes an envelope as one frame. Its large payloads go from their files to the socket, as file
 * regions or, under TLS, in chunks. The others are copied in behind the head, for one system call.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write ends in a closed channel.
record EnvelopeWriter(Channel channel, boolean isEncrypted) {
  /** Takes the envelope over. If it throws, nothing has been written. */
  ChannelFuture write(EncodedEnvelope envelope) throws IOException {
    List<Object> parts = partsOf(envelope);
    int last = parts.size() - 1;
    for (int i = 0; i < last; i++) {
      channel.write(parts.get(i), channel.voidPromise());
    }
    return channel.writeAndFlush(parts.get(last)).addListener(CLOSE_ON_FAILURE);
  }

  private List<Object> partsOf(EncodedEnvelope envelope) throws IOException {
    List<Payload> payloads = envelope.payloads();
    int headBytes = Integer.BYTES + envelope.head().readableBytes();
    ByteBuf open = channel.alloc().ioBuffer(headBytes + copiedBytesFrom(0, payloads));
    open.writeInt(envelope.size()).writeBytes(envelope.head());
    List<Object> parts = new ArrayList<>(List.of(open));
    for (int i = 0; i < payloads.size(); i++) {
      Payload payload = payloads.get(i);
      if (!isCopied(payload)) {
        parts.add(SliceTransfers.of(payload, isEncrypted, channel::close));
        continue;
      }
      if (i > 0 && !isCopied(payloads.get(i - 1))) {
        open = channel.alloc().ioBuffer(copiedBytesFrom(i, payloads));
        parts.add(open);
      }
      try {
        payload.copyUncheckedTo(open);
        payload.release();
      } catch (IOException e) {
        parts.forEach(SliceTransfers::discard);
        payloads.subList(i, payloads.size()).forEach(Payload::release);
        throw e;
      }
    }
    return parts;
  }

  /** The size of the payloads from this one up to the next that is not copied. */
  private static int copiedBytesFrom(int first, List<Payload> payloads) {
    int bytes = 0;
    for (int i = first; i < payloads.size() && isCopied(payloads.get(i)); i++) {
      bytes += payloads.get(i).size();
    }
    return bytes;
  }

  private static boolean isCopied(Payload payload) {
    return payload.size() <= SliceTransfers.MAX_COPIED_BYTES || !SliceTransfers.isInFile(payload);
  }
}
