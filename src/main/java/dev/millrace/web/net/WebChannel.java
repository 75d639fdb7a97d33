package dev.millrace.web.net;

import dev.millrace.net.CappedRecvAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import io.vertx.core.http.HttpConnection;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One connection to the HTTP port, below HTTP and WebSocket. Reports its memory to the loop's
 * budgets: inbound bytes of messages not yet handled, and outbound bytes that the client has not
 * read.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Writes report to their promises.
public final class WebChannel extends ChannelDuplexHandler {
  /**
   * How long a request may take to arrive, from its first byte or from the start of the connection.
   */
  private static final long REQUEST_TIMEOUT_MS = 30_000;

  /** A large body extends the timeout by a second for each of these. */
  private static final int MIN_BYTES_PER_SECOND = 8 << 10;

  /** A buffer stays whole in memory until its last byte has gone, which matters from this size. */
  private static final int LARGE_WRITE_BYTES = 128 << 10;

  private final WebChannels channels;
  private final Channel channel;
  private @Nullable Runnable onRoom;
  private boolean isUpgraded;
  private boolean isAwaitingRequest = true;
  private long requestStartMs;
  private long requestBytes;
  private long largeWriteBytes;

  /** The bytes of complete requests, which are held until their response begins. */
  private long pendingRequestBytes;

  /**
   * Negative if the request that is arriving already has its response. The rest of it is then
   * discarded.
   */
  private int pendingResponses;

  WebChannel(WebChannels channels, Channel channel) {
    this.channels = channels;
    this.channel = channel;
    requestStartMs = channels.nowMs();
    channel.config().setRecvByteBufAllocator(new CappedRecvAllocator(channels::maxReadBytes));
    channel.pipeline().addFirst(this);
    String encoder = channel.pipeline().context(HttpResponseEncoder.class).name();
    channel.pipeline().addAfter(encoder, null, new HttpMessageCounter());
  }

  /** Switches to WebSocket. From here on the caller reports the inbound bytes. */
  public static WebChannel upgrade(Channel channel) {
    WebChannel found = channel.pipeline().get(WebChannel.class);
    channel.pipeline().remove(HttpMessageCounter.class);
    found.isUpgraded = true;
    found.endRequest();
    found.reportInboundBytes(0);
    return found;
  }

  /**
   * Whether an HTTP response may be written to. Vert.x's own check counts writes, not bytes, and
   * what Vert.x queues is not seen here. After false, {@code onRoom} runs once there is room.
   */
  public static boolean hasRoom(HttpConnection connection, Runnable onRoom) {
    Channel channel = WebChannels.channelOf(connection);
    WebChannel found = channel.pipeline().get(WebChannel.class);
    if (found != null && !channel.isWritable()) {
      found.onRoom = onRoom;
    }
    return channel.isWritable();
  }

  /**
   * Counts what a request has grown by in decompression, until its response begins. Returns whether
   * the connection is still open.
   */
  public static boolean addRequestBytes(HttpConnection connection, int bytes) {
    Channel channel = WebChannels.channelOf(connection);
    WebChannel found = channel.pipeline().get(WebChannel.class);
    if (found != null) {
      found.pendingRequestBytes += bytes;
      found.reportInboundBytes(found.requestBytes + found.pendingRequestBytes);
    }
    return channel.isOpen();
  }

  /** May evict this connection, or others. */
  public void reportInboundBytes(long bytes) {
    channels.inbound().set(this, channel.isOpen() ? bytes : 0);
  }

  /** Whether this loop's connections hold so much memory that clients should not pipeline. */
  public boolean isUnderMemoryPressure() {
    return channels.inbound().isUnderPressure();
  }

  void evict(String reason) {
    channels.onEvicted(this, "A web client at " + host() + " was disconnected: " + reason);
    // Bypasses Vert.x, which would first wait for the client to read what was written.
    channel.pipeline().context(this).close();
  }

  void closeIfTimedOut(long nowMs) {
    long allowedMs = REQUEST_TIMEOUT_MS + 1000 * (requestBytes / MIN_BYTES_PER_SECOND);
    if (isAwaitingRequest && nowMs - requestStartMs > allowedMs) {
      channel.pipeline().context(this).close();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (!isUpgraded && message instanceof ByteBuf bytes) {
      if (!isAwaitingRequest) {
        isAwaitingRequest = true;
        requestStartMs = channels.nowMs();
      }
      requestBytes = pendingResponses < 0 ? 0 : requestBytes + bytes.readableBytes();
    }
    context.fireChannelRead(message);
    if (!isUpgraded) {
      reportInboundBytes(requestBytes + pendingRequestBytes);
    }
  }

  @Override
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    int bytes = message instanceof ByteBuf buffer ? buffer.readableBytes() : 0;
    if (bytes < LARGE_WRITE_BYTES) {
      context.write(message, promise);
      return;
    }
    largeWriteBytes += bytes;
    context
        .write(message, promise.unvoid())
        .addListener(
            sent -> {
              largeWriteBytes -= bytes;
              reportOutboundBytes();
            });
  }

  @Override
  public void flush(ChannelHandlerContext context) {
    context.flush();
    if (pendingRequestBytes > 0 && !isUpgraded) {
      pendingRequestBytes = 0;
      reportInboundBytes(requestBytes);
    }
    if (largeWriteBytes > 0 || !channel.isWritable()) {
      reportOutboundBytes();
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (channel.isWritable()) {
      reportOutboundBytes();
      if (onRoom != null) {
        channels.execute(onRoom);
        onRoom = null;
      }
    }
    context.fireChannelWritabilityChanged();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    channels.remove(this);
    context.fireChannelInactive();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    channels.onHandlerRemoved(this);
  }

  private void reportOutboundBytes() {
    channels
        .outbound()
        .set(this, channel.isOpen() ? Math.max(largeWriteBytes, channel.bytesBeforeWritable()) : 0);
  }

  private void endRequest() {
    isAwaitingRequest = false;
    pendingRequestBytes += requestBytes;
    requestBytes = 0;
  }

  private String host() {
    return channel.remoteAddress() instanceof InetSocketAddress from ? from.getHostString() : "?";
  }

  /** Counts complete requests after the decoder, and complete responses before the encoder. */
  private final class HttpMessageCounter extends ChannelDuplexHandler {
    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      boolean isInterim =
          message instanceof HttpResponse head
              && head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
      if (message instanceof LastHttpContent && !isInterim) {
        pendingResponses--;
      }
      context.write(message, promise);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof LastHttpContent) {
        pendingResponses++;
        endRequest();
      }
      context.fireChannelRead(message);
    }
  }
}
