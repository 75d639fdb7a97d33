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
final class WebSocketTransport extends ChannelInboundHandlerAdapter {
  private static final WriteBufferWaterMark WATER_MARK =
      new WriteBufferWaterMark(8 << 10, 32 << 10);
  private static final int MAX_HEADER_BYTES = 10;

  interface Listener {
    void onBytes(ByteBuffer bytes);

    /** The socket, which was full, has room again. */
    void onRoom();

    void onClosed();
  }

  /**
   * Shared by one loop's transports: a single flush at the end of the turn, and the last records
   * frame sent.
   */
  static final class FlushBatch {
    private final ContextInternal context;
    private final List<WebSocketTransport> unflushed = new ArrayList<>();
    private @Nullable SharedFrame last;

    FlushBatch(Context context) {
      this.context = (ContextInternal) context;
    }

    private void flushLater(WebSocketTransport transport) {
      if (unflushed.isEmpty()) {
        context.nettyEventLoop().execute(this::flush);
      }
      unflushed.add(transport);
    }

    private void flush() {
      for (int i = 0; i < unflushed.size(); i++) {
        WebSocketTransport transport = unflushed.get(i);
        transport.awaitsFlush = false;
        transport.channel.flush();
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

  private final FlushBatch flushBatch;
  private final Listener listener;
  private final ChannelHandlerContext channel;
  private final WebChannel webChannel;
  private boolean awaitsFlush;
  private boolean wasFull;

  WebSocketTransport(HttpConnection upgraded, FlushBatch flushBatch, Listener listener) {
    this.flushBatch = flushBatch;
    this.listener = listener;
    ChannelPipeline pipeline = WebChannels.channelOf(upgraded).pipeline();
    webChannel = WebChannel.upgrade(pipeline.channel());
    pipeline.replace(pipeline.get(WebSocketFrameDecoder.class), "millrace", this);
    pipeline.channel().config().setWriteBufferWaterMark(WATER_MARK);
    channel = pipeline.context(this);
  }

  /** After false, the listener is notified when there is room. */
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
    SharedFrame frame = flushBatch.last;
    int rest = message.bodyBytes() + RecordsMessage.SUFFIX.length();
    if (frame == null || !frame.message().hasSameRecordsAs(message)) {
      ByteBuf bytes = head(message, rest, rest);
      frame = new SharedFrame(message, bytes, bytes.writerIndex());
      bytes.writeBytes(message.rendered().json(), message.bodyFrom(), message.bodyBytes());
      bytes.writeCharSequence(RecordsMessage.SUFFIX, US_ASCII);
      flushBatch.share(frame);
    }
    if (frame.message().equals(message)) {
      write(frame.bytes().retainedDuplicate());
    } else {
      write(head(message, rest, 0));
      write(frame.bytes().retainedSlice(frame.bodyAt(), rest));
    }
  }

  /** May evict this socket, or others. */
  void reportInboundBytes(long bytes) {
    webChannel.reportInboundBytes(bytes);
  }

  boolean isUnderMemoryPressure() {
    return webChannel.isUnderMemoryPressure();
  }

  void setReading(boolean isReading) {
    channel.channel().config().setAutoRead(isReading);
  }

  /** Sends what the operating system takes now, and drops the rest. */
  @SuppressWarnings("FutureReturnValueIgnored") // The listener is notified.
  void close() {
    channel.flush().close();
  }

  @Override
  public void channelRead(ChannelHandlerContext unused, Object message) {
    ByteBuf bytes = (ByteBuf) message;
    try {
      flushBatch.context.dispatch(bytes.nioBuffer(), listener::onBytes);
    } finally {
      bytes.release();
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext unused) {
    // Not passed on: later handlers have seen no bytes, and must not request more.
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext unused) {
    if (wasFull && channel.channel().isWritable()) {
      wasFull = false;
      flushBatch.context.runOnContext(nothing -> listener.onRoom());
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext unused) {
    flushBatch.context.dispatch(nothing -> listener.onClosed());
    channel.fireChannelInactive();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext unused, Throwable brokenConnection) {
    close();
  }

  private ByteBuf head(RecordsMessage message, int bytesAfter, int roomAfter) {
    byte[] prefix = message.prefix();
    return header(WebSocketFrameReader.TEXT, prefix.length + bytesAfter, prefix.length + roomAfter)
        .writeBytes(prefix);
  }

  private ByteBuf header(int opcode, int length, int roomAfter) {
    ByteBuf frame = channel.alloc().directBuffer(MAX_HEADER_BYTES + roomAfter);
    frame.writeByte(WebSocketFrameReader.FINAL | opcode);
    if (length <= WebSocketFrameReader.MAX_SHORT_LENGTH) {
      return frame.writeByte(length);
    }
    return length <= 0xffff
        ? frame.writeByte(WebSocketFrameReader.TWO_BYTE_LENGTH).writeShort(length)
        : frame.writeByte(WebSocketFrameReader.EIGHT_BYTE_LENGTH).writeLong(length);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed write comes to exceptionCaught.
  private void write(ByteBuf bytes) {
    channel.write(bytes, channel.voidPromise());
    if (!awaitsFlush) {
      awaitsFlush = true;
      flushBatch.flushLater(this);
    }
  }
}
