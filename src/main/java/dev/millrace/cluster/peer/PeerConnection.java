package dev.millrace.cluster.peer;

import dev.millrace.bus.EncodedEnvelope;
import dev.millrace.model.RateLimitedLog;
import io.netty.buffer.ByteBuf;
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
import org.slf4j.LoggerFactory;

/**
 * One context's connection to one verticle of another node. Its state belongs to that context's
 * loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each outcome is handled by a listener.
final class PeerConnection {
  private static final RateLimitedLog WARNINGS =
      new RateLimitedLog(LoggerFactory.getLogger(PeerConnection.class));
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

  /** Takes the envelope over. Any thread may call. */
  void send(EncodedEnvelope envelope) {
    if (!loop.inEventLoop()) {
      runOnLoop(() -> send(envelope));
      return;
    }
    if (connection == null || !connection.channel.isOpen()) {
      connection = connect();
    }
    if (connection != null) {
      connection.send(envelope);
    } else {
      envelope.release();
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
    connecting.addListener(
        outcome -> {
          if (outcome.isSuccess()) {
            made.open();
          } else {
            connectAtNanos = System.nanoTime() + RECONNECT_NANOS;
            made.abandon();
          }
        });
    return made;
  }

  private final class Socket {
    private final Channel channel;
    private final EnvelopeWriter writer;
    private final List<EncodedEnvelope> queuedBeforeConnect = new ArrayList<>();
    private final SendBufferLimit sendLimit = new SendBufferLimit();
    private boolean isConnecting = true;

    Socket(Channel channel) {
      this.channel = channel;
      writer = new EnvelopeWriter(channel, heartbeats.encryption().isEnabled());
    }

    void send(EncodedEnvelope envelope) {
      if (!channel.isOpen() || !sendLimit.tryAcquire(envelope.size())) {
        envelope.release();
      } else if (isConnecting) {
        queuedBeforeConnect.add(envelope);
      } else {
        write(envelope);
      }
    }

    void open() {
      isConnecting = false;
      FrameHandler.write(
          channel, HandshakeCodec.encode(new Handshake.Addressed(node, heartbeats.handshake())));
      queuedBeforeConnect.forEach(this::write);
      queuedBeforeConnect.clear();
    }

    void abandon() {
      channel.close();
      queuedBeforeConnect.forEach(EncodedEnvelope::release);
      queuedBeforeConnect.clear();
    }

    private void write(EncodedEnvelope envelope) {
      int bytes = envelope.size();
      try {
        writer.write(envelope).addListener(unused -> sendLimit.release(bytes));
      } catch (IOException e) {
        sendLimit.release(bytes);
        WARNINGS.warn("Records for node " + node + " cannot be read: " + e.getMessage());
      }
    }
  }

  /** Responses come on the other node's own connections. */
  private static final class OneWay extends FrameHandler {
    @Override
    void receive(Channel channel, ByteBuf frame) throws IOException {
      throw new IOException("The peer link goes one way");
    }
  }
}
