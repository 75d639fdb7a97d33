package dev.millrace.cluster.peer;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.internal.ContextInternal;
import io.vertx.core.internal.VertxInternal;
import java.util.ArrayList;
import java.util.List;

/**
 * Netty channels on Vert.x's event loops. A NetSocket would copy each message twice more, and
 * cannot be closed while writes are pending. Only this class here uses Vert.x's internal types.
 */
final class NettyLoops {
  private NettyLoops() {}

  static EventLoop of(Context context) {
    return ((ContextInternal) context).nettyEventLoop();
  }

  /** Does not disturb the order in which Vert.x deals its loops out to verticles. */
  static List<EventLoop> all(Vertx vertx) {
    List<EventLoop> loops = new ArrayList<>();
    EventLoopGroup group = ((VertxInternal) vertx).eventLoopGroup();
    group.forEach(loop -> loops.add((EventLoop) loop));
    return loops;
  }

  static Bootstrap client(Context context) {
    var transport = ((VertxInternal) context.owner()).transport();
    return new Bootstrap().group(of(context)).channelFactory(transport.channelFactory(false));
  }

  static ServerBootstrap server(Vertx vertx) {
    var internal = (VertxInternal) vertx;
    return new ServerBootstrap()
        .group(internal.acceptorEventLoopGroup())
        .channelFactory(internal.transport().serverChannelFactory(false));
  }
}
