package dev.millrace.cluster.peer;

import dev.millrace.bus.NodeLink;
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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries replication and controller requests over plain TCP. Each sending context has its own
 * connection to each node, which starts with a handshake and then carries messages one way.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A channel that fails is closed, and is made anew.
public final class PeerLink implements NodeLink, AutoCloseable {
  private record ConnectionKey(Context from, int node) {}

  private final HeartbeatService heartbeats;
  private final Map<ConnectionKey, PeerConnection> connections = new ConcurrentHashMap<>();
  private final Map<Channel, Integer> inboundChannels = new ConcurrentHashMap<>();
  private @Nullable Channel listener;

  public PeerLink(HeartbeatService heartbeats) {
    this.heartbeats = heartbeats;
    heartbeats.routes().onChange(this::dropIfUnreached);
  }

  /** Blocks until it listens. {@code deliver} is called on any of the event loops. */
  public void listen(Vertx vertx, InetSocketAddress address, Consumer<byte[]> deliver) {
    var acceptor = new Acceptor(NettyLoops.all(vertx), deliver);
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
  public void send(Context from, int node, byte[] message) {
    var key = new ConnectionKey(from, node);
    PeerConnection connection = connections.get(key);
    if (connection == null) {
      connection =
          connections.computeIfAbsent(key, unused -> new PeerConnection(from, node, heartbeats));
    }
    connection.send(message);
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
            if (key.node() == node) {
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

  /** Deals connections out to the loops itself, in place of Netty's acceptor, which comes next. */
  private final class Acceptor extends ChannelInboundHandlerAdapter {
    private final List<EventLoop> loops;
    private final Consumer<byte[]> deliver;
    private int next;

    Acceptor(List<EventLoop> loops, Consumer<byte[]> deliver) {
      this.loops = loops;
      this.deliver = deliver;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      var channel = (Channel) accepted;
      var messages = new InboundHandler(deliver);
      messages.addTo(channel);
      heartbeats.encryption().accept(channel);
      channel.config().setOption(ChannelOption.SO_KEEPALIVE, true);
      next = (next + 1) % loops.size();
      loops
          .get(next)
          .register(channel)
          .addListener(unused -> messages.startFirstFrameTimeout(channel));
    }
  }

  private final class InboundHandler extends FrameHandler {
    private final Consumer<byte[]> deliver;
    private boolean handshakeDone;

    InboundHandler(Consumer<byte[]> deliver) {
      this.deliver = deliver;
    }

    @Override
    void receive(Channel channel, byte[] frame) throws IOException {
      if (handshakeDone) {
        deliver.accept(frame);
        return;
      }
      Handshake.Addressed request = HandshakeCodec.decodeRequest(frame);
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
