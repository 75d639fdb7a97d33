package dev.millrace.kafka.net;

import dev.millrace.model.RateLimitedLog;
import dev.millrace.net.CappedRecvAllocator;
import dev.millrace.net.ConnectionLimit;
import dev.millrace.tls.ChannelEncryption;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.stream.ChunkedWriteHandler;
import io.vertx.core.Context;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.net.NetSocketInternal;
import io.vertx.core.net.NetSocket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.security.cert.X509Certificate;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A socket without Vert.x's copies and queues: it reads Netty's pooled buffers, writes buffers and
 * file regions, and flushes on demand. The only class here that uses Vert.x's internals.
 */
final class RawSocket {
  private static final Logger LOG = LoggerFactory.getLogger(RawSocket.class);

  private static final RateLimitedLog WARNINGS = new RateLimitedLog(LOG);

  interface Listener {
    /** The listener releases the bytes. */
    void onBytes(ByteBuf bytes);

    /** 0 while nothing at all may be read. */
    int maxReadBytes();

    void onWritable();

    void onClosed();
  }

  private final ContextInternal context;
  private final ChannelHandlerContext vertxHandler;
  private final ChannelEncryption encryption;
  private final InetSocketAddress local;
  private final InetSocketAddress remote;
  private boolean wantsToRead = true;
  private boolean postponed;
  private boolean registering;

  RawSocket(Context context, NetSocket socket, ChannelEncryption encryption) {
    this.encryption = encryption;
    this.context = (ContextInternal) context;
    vertxHandler = ((NetSocketInternal) socket).channelHandlerContext();
    local = (InetSocketAddress) vertxHandler.channel().localAddress();
    remote = (InetSocketAddress) vertxHandler.channel().remoteAddress();
  }

  void listen(Listener listener) {
    vertxHandler
        .channel()
        .config()
        .setRecvByteBufAllocator(new CappedRecvAllocator(listener::maxReadBytes));
    if (isEncrypted()) {
      vertxHandler.pipeline().addBefore(vertxHandler.name(), "chunks", new ChunkedWriteHandler());
    }
    vertxHandler
        .pipeline()
        .addBefore(vertxHandler.name(), "millrace", new InboundHandler(listener));
    encryption.accept(vertxHandler.channel());
    if (!vertxHandler.channel().isActive()) {
      listener.onClosed();
    }
  }

  /** A socket that is not admitted has been closed. */
  boolean isAdmittedBy(ConnectionLimit limit) {
    return limit.admit(vertxHandler.channel());
  }

  boolean isEncrypted() {
    return encryption.isEnabled();
  }

  /** The client's certificates. Known once its first bytes have come. */
  List<X509Certificate> peerChain() {
    return ChannelEncryption.peerChain(vertxHandler.channel());
  }

  InetSocketAddress localAddress() {
    return local;
  }

  InetSocketAddress remoteAddress() {
    return remote;
  }

  ByteBufAllocator allocator() {
    return vertxHandler.alloc();
  }

  void setReading(boolean reading) {
    wantsToRead = reading;
    if (reading && postponed) {
      reregister();
    }
    if (!registering) {
      vertxHandler.channel().config().setAutoRead(reading);
    }
  }

  /** After a postponed read Netty has taken the socket out of epoll, and does not put it back. */
  private void reregister() {
    postponed = false;
    registering = true;
    Channel channel = vertxHandler.channel();
    ChannelFutureListener resume =
        registered -> {
          registering = false;
          setReading(wantsToRead);
        };
    var unused =
        channel
            .deregister()
            .addListener(left -> channel.eventLoop().register(channel).addListener(resume));
  }

  boolean isWritable() {
    return vertxHandler.channel().isWritable();
  }

  /** Takes ownership of a buffer, a file region or, under TLS, a chunked input. */
  void write(Object part) {
    var unused = vertxHandler.write(part, vertxHandler.voidPromise());
  }

  /** Runs {@code then} once the operating system has the part, or the socket has closed. */
  void write(Object part, Runnable then) {
    var unused =
        vertxHandler.write(part).addListener(outcome -> context.dispatch(event -> then.run()));
  }

  void flush() {
    vertxHandler.flush();
  }

  /** May be called from any thread. */
  void close() {
    var unused = vertxHandler.close();
  }

  private final class InboundHandler extends ChannelInboundHandlerAdapter {
    private final Listener listener;

    InboundHandler(Listener listener) {
      this.listener = listener;
    }

    @Override
    public void channelRead(ChannelHandlerContext unused, Object bytes) {
      context.dispatch((ByteBuf) bytes, listener::onBytes);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext unused) {
      // Vert.x has read nothing, and must not decide whether reading goes on.
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext unused) {
      if (isWritable()) {
        context.dispatch(event -> listener.onWritable());
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext next) {
      context.dispatch(event -> listener.onClosed());
      next.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext unused, Throwable cause) {
      if (cause instanceof CappedRecvAllocator.ReadPostponedException) {
        postponed = true;
        return;
      }
      if (cause.getCause() instanceof NotSslRecordException) {
        WARNINGS.warn(
            "A client at "
                + remote.getHostString()
                + " did not use TLS, which port "
                + local.getPort()
                + " needs");
      } else if (cause instanceof IOException
          || cause instanceof UncheckedIOException
          || cause instanceof DecoderException) {
        LOG.debug("The connection from {} broke", remote, cause);
      } else {
        LOG.error("The connection from {} failed", remote, cause);
      }
      close();
    }
  }
}
