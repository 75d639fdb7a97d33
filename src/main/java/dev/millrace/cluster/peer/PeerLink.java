package dev.millrace.cluster.peer;

import dev.millrace.bus.Address;
import dev.millrace.bus.EncodedEnvelope;
import dev.millrace.bus.NodeLink;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Carries replication and controller requests over plain TCP. Each sending context has its own
 * connection to each verticle of another node, which starts with a handshake and then carries
 * messages one way. It is read on that verticle's event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A channel that fails is closed, and is made anew.
public final class PeerLink implements NodeLink, AutoCloseable {
  private record ConnectionKey(Context from, Address to) {}

  private final HeartbeatService heartbeats;
  private final Map<ConnectionKey, PeerConnection> connections = new ConcurrentHashMap<>();
  private final Map<Channel, Integer> inboundChannels = new ConcurrentHashMap<>();
  private @Nullable Channel listener;

  public PeerLink(HeartbeatService heartbeats) {
    this.heartbeats = heartbeats;
    heartbeats.routes().onChange(this::dropIfUnreached);
  }

  /** Blocks until it listens. {@code inbox} is called on any of the event loops. */
  public void listen(Vertx vertx, InetSocketAddress address, Inbox inbox) {
    var acceptor = new Acceptor(NettyLoops.all(vertx), inbox);
    ChannelFuture bound =
        NettyLoops.server(vertx)
            .option(ChannelOption.SO_REUSEADDR, true)
            .handler(acceptor)
            .childHandler(new ChannelInboundHandlerAdapter())
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw ClusterPort.unusable(address, bound.cause());
    }
    listener = bound.channel();
  }

  @Override
  public void send(Context from, Address to, EncodedEnvelope envelope) {
    var key = new ConnectionKey(from, to);
    PeerConnection connection = connections.get(key);
    if (connection == null) {
      connection =
          connections.computeIfAbsent(
              key, unused -> new PeerConnection(from, to.node(), heartbeats));
    }
    connection.send(envelope);
  }

  /** Blocks. Call it before Vert.x closes. */
  @Override
  public void close() {
    if (listener != null) {
      listener.close().awaitUninterruptibly();
    }
    connections.values().forEach(PeerConnection::reset);
    inboundChannels.keySet().forEach(FrameHandler::close);
  }

  private void dropIfUnreached(int node) {
    if (!heartbeats.routes().reaches(node)) {
      connections.forEach(
          (key, connection) -> {
            if (key.to().node() == node) {
              connection.reset();
            }
          });
      inboundChannels.forEach(
          (channel, caller) -> {
            if (caller == node) {
              channel.close();
            }
          });
    }
  }

  /** What was read before the move is queued on that loop before it, so the order is kept. */
  private static void moveTo(EventLoop loop, Channel channel) {
    if (!loop.inEventLoop()) {
      channel.deregister().addListener(unused -> loop.register(channel));
    }
  }

  /** Deals connections out to the loops itself, in place of Netty's acceptor, which comes next. */
  private final class Acceptor extends ChannelInboundHandlerAdapter {
    private final List<EventLoop> loops;
    private final Inbox inbox;
    private int next;

    Acceptor(List<EventLoop> loops, Inbox inbox) {
      this.loops = loops;
      this.inbox = inbox;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      var channel = (Channel) accepted;
      var messages = new InboundHandler(inbox);
      messages.addTo(channel);
      heartbeats.encryption().accept(channel);
      if (!heartbeats.encryption().isEnabled()) {
        messages.readInPlace(channel);
      }
      channel.config().setOption(ChannelOption.SO_KEEPALIVE, true);
      next = (next + 1) % loops.size();
      loops
          .get(next)
          .register(channel)
          .addListener(unused -> messages.startFirstFrameTimeout(channel));
    }
  }

  private final class InboundHandler extends FrameHandler {
    private final Inbox inbox;
    private boolean handshakeDone;
    private boolean isOnReceiversLoop;

    InboundHandler(Inbox inbox) {
      this.inbox = inbox;
    }

    @Override
    void receive(Channel channel, ByteBuf frame) throws IOException {
      if (handshakeDone) {
        Context receiver = inbox.deliver(frame.retain());
        if (receiver != null && !isOnReceiversLoop) {
          isOnReceiversLoop = true;
          moveTo(NettyLoops.of(receiver), channel);
        }
        return;
      }
      Handshake.Addressed request = HandshakeCodec.decodeRequest(ByteBufUtil.getBytes(frame));
      if (!heartbeats.accepts(request)) {
        throw new IOException("The caller is not of this cluster; its heartbeats are told why");
      }
      handshakeDone = true;
      allowLargeFrames();
      inboundChannels.put(channel, request.from().node().id());
      channel.closeFuture().addListener(unused -> inboundChannels.remove(channel));
    }
  }
}
