package dev.millrace.web.socket;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.web.net.WebChannel;
import dev.millrace.web.net.WebChannels;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.codec.http.websocketx.WebSocketFrameDecoder;
import io.vertx.core.Context;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.internal.ContextInternal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one WebSocket, taken over from Vert.x after the handshake, so that many sockets can
 * send the same buffer.
 */
final class Link extends ChannelInboundHandlerAdapter {
  private static final WriteBufferWaterMark ROOM = new WriteBufferWaterMark(8 << 10, 32 << 10);
  private static final int MAX_HEADER_BYTES = 10;

  interface Listener {
    void onBytes(ByteBuffer bytes);

    /** The socket, which was full, has room again. */
    void onRoom();

    void onClosed();
  }

  /** What one loop's links share: a flush at the end of the turn, and the last records sent. */
  static final class Group {
    private final ContextInternal context;
    private final List<Link> unflushed = new ArrayList<>();
    private @Nullable SharedFrame last;

    Group(Context context) {
      this.context = (ContextInternal) context;
    }

    private void flushLater(Link link) {
      if (unflushed.isEmpty()) {
        context.nettyEventLoop().execute(this::flush);
      }
      unflushed.add(link);
    }

    private void flush() {
      for (int i = 0; i < unflushed.size(); i++) {
        Link link = unflushed.get(i);
        link.awaitsFlush = false;
        link.channel.flush();
      }
      unflushed.clear();
      share(null);
    }

    private void share(@Nullable SharedFrame frame) {
      if (last != null) {
        last.bytes().release();
      }
      last = frame;
    }
  }

  private record SharedFrame(RecordsMessage message, ByteBuf bytes, int bodyAt) {}

  private final Group group;
  private final Listener listener;
  private final ChannelHandlerContext channel;
  private final WebChannel below;
  private boolean awaitsFlush;
  private boolean wasFull;

  Link(HttpConnection upgraded, Group group, Listener listener) {
    this.group = group;
    this.listener = listener;
    ChannelPipeline pipeline = WebChannels.channelOf(upgraded).pipeline();
    below = WebChannel.upgrade(pipeline.channel());
    pipeline.replace(pipeline.get(WebSocketFrameDecoder.class), "millrace", this);
    pipeline.channel().config().setWriteBufferWaterMark(ROOM);
    channel = pipeline.context(this);
  }

  /** After a "no", the listener hears when there is room. */
  boolean hasRoom() {
    if (awaitsFlush && !channel.channel().isWritable()) {
      channel.flush();
    }
    boolean hasRoom = channel.channel().isWritable();
    wasFull |= !hasRoom;
    return hasRoom;
  }

  void send(int opcode, byte[] payload) {
    write(header(opcode, payload.length, payload.length).writeBytes(payload));
  }

  /** Sockets that send the same records in one turn share one copy of them. */
  void send(RecordsMessage message) {
    SharedFrame frame = group.last;
    int rest = message.bodyBytes() + RecordsMessage.SUFFIX.length();
    if (frame == null || !frame.message().hasSameRecordsAs(message)) {
      ByteBuf bytes = head(message, rest, rest);
      frame = new SharedFrame(message, bytes, bytes.writerIndex());
      bytes.writeBytes(message.rendering().json(), message.bodyFrom(), message.bodyBytes());
      bytes.writeCharSequence(RecordsMessage.SUFFIX, US_ASCII);
      group.share(frame);
    }
    if (frame.message().equals(message)) {
      write(frame.bytes().retainedDuplicate());
    } else {
      write(head(message, rest, 0));
      write(frame.bytes().retainedSlice(frame.bodyAt(), rest));
    }
  }

  /** It may close this socket, or others. */
  void holdUnfinished(long bytes) {
    below.holdUnfinished(bytes);
  }

  boolean isMemoryShort() {
    return below.isMemoryShort();
  }

  void setReading(boolean isReading) {
    channel.channel().config().setAutoRead(isReading);
  }

  /** Sends what the operating system takes now, and drops the rest. */
  @SuppressWarnings("FutureReturnValueIgnored") // The listener hears of the outcome.
  void close() {
    channel.flush().close();
  }

  @Override
  public void channelRead(ChannelHandlerContext unused, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    try {
      group.context.dispatch(bytes.nioBuffer(), listener::onBytes);
    } finally {
      bytes.release();
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext unused) {
    // The handlers further on have seen nothing, and must not ask for more.
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext unused) {
    if (wasFull && channel.channel().isWritable()) {
      wasFull = false;
      group.context.runOnContext(nothing -> listener.onRoom());
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext unused) {
    group.context.dispatch(nothing -> listener.onClosed());
    channel.fireChannelInactive();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext unused, Throwable brokenConnection) {
    close();
  }

  private ByteBuf head(RecordsMessage message, int bytesAfter, int roomAfter) {
    byte[] prefix = message.prefix();
    return header(FrameReader.TEXT, prefix.length + bytesAfter, prefix.length + roomAfter)
        .writeBytes(prefix);
  }

  private ByteBuf header(int opcode, int length, int roomAfter) {
    ByteBuf frame = channel.alloc().directBuffer(MAX_HEADER_BYTES + roomAfter);
    frame.writeByte(FrameReader.FINAL | opcode);
    if (length <= FrameReader.MAX_SHORT_LENGTH) {
      return frame.writeByte(length);
    }
    return length <= 0xffff
        ? frame.writeByte(FrameReader.TWO_BYTE_LENGTH).writeShort(length)
        : frame.writeByte(FrameReader.EIGHT_BYTE_LENGTH).writeLong(length);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed write comes to exceptionCaught.
  private void write(ByteBuf bytes) {
    channel.write(bytes, channel.voidPromise());
    if (!awaitsFlush) {
      awaitsFlush = true;
      group.flushLater(this);
    }
  }
}
