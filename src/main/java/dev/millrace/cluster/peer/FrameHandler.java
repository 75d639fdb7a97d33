package dev.millrace.cluster.peer;

import dev.millrace.model.RateLimitedLog;
import dev.millrace.tls.ChannelEncryption;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.ssl.NotSslRecordException;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a connection as frames: a length (4), and that many bytes. Any failure closes it. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in a closed channel.
abstract class FrameHandler extends SimpleChannelInboundHandler<ByteBuf> {
  private static final Logger LOG = LoggerFactory.getLogger(FrameHandler.class);
  private static final int HANDSHAKE_BYTES = 64 << 10;
  private static final long FIRST_FRAME_MS = 10_000;
  private static final RateLimitedLog WARNINGS = new RateLimitedLog(LOG);

  private int maxBytes = HANDSHAKE_BYTES;
  private boolean hasReceivedFrame;
  private int length;
  private int filled;
  private byte @Nullable [] frame;

  abstract void receive(Channel channel, byte[] frame) throws IOException;

  static ChannelFuture write(Channel channel, byte[] frame) {
    ByteBuf out = channel.alloc().ioBuffer(Integer.BYTES + frame.length);
    return channel.writeAndFlush(out.writeInt(frame.length).writeBytes(frame));
  }

  /** Unlike Vert.x's close, this does not wait for writes that a split holds up. */
  static void close(@Nullable Channel channel) {
    if (channel != null) {
      channel.close();
    }
  }

  /** The handlers of a connection that is being made. */
  final ChannelHandler initializer(ChannelEncryption encryption) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        channel.pipeline().addLast(FrameHandler.this);
        encryption.connect(channel);
      }
    };
  }

  /**
   * The TLS handshake failed. Only the heartbeat connection reports that, on behalf of all
   * connections between the two nodes.
   */
  void onTlsFailure(SSLException cause) {}

  /** Until this is called, a frame may be no larger than a handshake. */
  final void setMaxFrameBytes(int bytes) {
    maxBytes = bytes;
  }

  /** For the listening side, where anyone may connect and send nothing. */
  final void startFirstFrameTimeout(Channel channel) {
    Runnable check =
        () -> {
          if (!hasReceivedFrame) {
            channel.close();
          }
        };
    channel.eventLoop().schedule(check, FIRST_FRAME_MS, TimeUnit.MILLISECONDS);
  }

  @Override
  protected final void channelRead0(ChannelHandlerContext context, ByteBuf in) throws IOException {
    while (in.isReadable() && context.channel().isOpen()) {
      byte[] body = frame;
      if (body == null) {
        readLength(in);
        continue;
      }
      int count = Math.min(in.readableBytes(), body.length - filled);
      in.readBytes(body, filled, count);
      filled += count;
      if (filled == body.length) {
        frame = null;
        filled = 0;
        hasReceivedFrame = true;
        receive(context.channel(), body);
      }
    }
  }

  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause.getCause() instanceof NotSslRecordException) {
      WARNINGS.warn("Another node does not use TLS, and this one has cluster.tls.ca");
    } else if (cause.getCause() instanceof SSLException failure) {
      onTlsFailure(failure);
    }
    if (cause instanceof Error) {
      LOG.error("Reading from {} failed", context.channel().remoteAddress(), cause);
    } else {
      LOG.debug("Closing the connection with {}", context.channel().remoteAddress(), cause);
    }
    context.close();
  }

  private void readLength(ByteBuf in) throws IOException {
    length = length << Byte.SIZE | in.readUnsignedByte();
    if (++filled == Integer.BYTES) {
      if (!hasReceivedFrame && ChannelEncryption.isHandshake(length)) {
        WARNINGS.warn("Another node uses TLS, and this one has no cluster.tls.ca");
      }
      if (length < 1 || length > maxBytes) {
        throw new IOException("A frame of " + length + " bytes is not from a Millrace node");
      }
      frame = new byte[length];
      filled = 0;
    }
  }
}
