package dev.millrace.cluster.peer;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.vertx.core.Context;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** One context's connection to one node. Its state belongs to that context's loop. */
@SuppressWarnings("FutureReturnValueIgnored") // Each outcome is handled by a listener.
final class PeerConnection {
  private static final long RECONNECT_NANOS = 20_000_000;

  private final Context context;
  private final EventLoop loop;
  private final int node;
  private final HeartbeatService heartbeats;
  private @Nullable Socket connection;
  private long connectAtNanos = System.nanoTime();

  PeerConnection(Context context, int node, HeartbeatService heartbeats) {
    this.context = context;
    this.loop = NettyLoops.of(context);
    this.node = node;
    this.heartbeats = heartbeats;
  }

  /** Any thread may call. */
  void send(byte[] message) {
    if (!loop.inEventLoop()) {
      runOnLoop(() -> send(message));
      return;
    }
    if (connection == null || !connection.channel.isOpen()) {
      connection = connect();
    }
    if (connection != null) {
      connection.send(message);
    }
  }

  /** Drops the connection with all that waits on it. Any thread may call. */
  void reset() {
    runOnLoop(() -> FrameHandler.close(connection == null ? null : connection.channel));
  }

  private void runOnLoop(Runnable task) {
    try {
      loop.execute(task);
    } catch (RejectedExecutionException stopped) {
      // A loop closes its channels as it stops.
    }
  }

  private @Nullable Socket connect() {
    InetSocketAddress target = heartbeats.routes().to(node, ClusterPort.LINK);
    if (target == null || System.nanoTime() - connectAtNanos < 0) {
      return null;
    }
    ChannelFuture connecting =
        NettyLoops.client(context)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, HeartbeatSender.CONNECT_TIMEOUT_MS)
            .option(ChannelOption.TCP_NODELAY, true)
            .handler(new OneWay().initializer(heartbeats.encryption()))
            .connect(target);
    var made = new Socket(connecting.channel());
    made.send(HandshakeCodec.encode(new Handshake.Addressed(node, heartbeats.handshake())));
    connecting.addListener(
        outcome -> {
          if (outcome.isSuccess()) {
            made.open();
          } else {
            connectAtNanos = System.nanoTime() + RECONNECT_NANOS;
            made.queuedBeforeConnect.clear();
          }
        });
    return made;
  }

  private static final class Socket {
    private final Channel channel;
    private final List<byte[]> queuedBeforeConnect = new ArrayList<>();
    private final SendBufferLimit sendLimit = new SendBufferLimit();
    private boolean isConnected;

    Socket(Channel channel) {
      this.channel = channel;
    }

    void send(byte[] message) {
      if (sendLimit.tryAcquire(message.length)) {
        if (isConnected) {
          write(message);
        } else {
          queuedBeforeConnect.add(message);
        }
      }
    }

    void open() {
      isConnected = true;
      queuedBeforeConnect.forEach(this::write);
      queuedBeforeConnect.clear();
    }

    private void write(byte[] message) {
      int bytes = message.length;
      FrameHandler.write(channel, message).addListener(unused -> sendLimit.release(bytes));
    }
  }

  /** Responses come on the other node's own connections. */
  private static final class OneWay extends FrameHandler {
    @Override
    void receive(Channel channel, byte[] frame) throws IOException {
      throw new IOException("The peer link goes one way");
    }
  }
}
