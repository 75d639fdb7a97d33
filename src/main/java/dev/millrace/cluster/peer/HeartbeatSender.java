package dev.millrace.cluster.peer;

import dev.millrace.config.HostPort;
import dev.millrace.tls.ChannelEncryption;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection to one other node, and sends heartbeats on it. Confined to the heartbeat
 * thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each outcome is handled by a listener.
final class HeartbeatSender {
  static final int CONNECT_TIMEOUT_MS = 1000;

  private static final long HEARTBEAT_INTERVAL_MS = 200;
  private static final long RECONNECT_MS = 200;
  private static final long RECONNECT_AFTER_REJECTION_MS = 500;

  /** A node that is stopping may close a few connections without a response too. */
  private static final int MAX_SILENT_CLOSES = 10;

  interface Owner {
    Handshake handshake();

    long awakeMs();

    ChannelEncryption encryption();

    void onTlsFailure(int node, String reason);

    void onResponse(int node, InetSocketAddress at, HandshakeResponse response);

    /** The connection was lost, or could not be made. */
    void onUnreachable(int node);

    /** The node keeps accepting connections and closing them without a response. */
    void onIgnored(int node);

    /** A connection that worked broke, and now nothing listens there. */
    void onStopped(int node);
  }

  private final int node;
  private final Owner owner;
  private final EventLoop loop;
  private final Executor lookups;
  private HostPort address;
  private @Nullable Channel channel;
  private boolean isLookingUp;
  private boolean hasResponse;

  /** Whether the last working connection broke, and no later attempt to connect has failed yet. */
  private boolean hasBroken;

  private boolean isStopped;
  private int silentCloses;
  private long connectAtMs;
  private long heartbeatAtMs;
  private long lastResponseMs;

  HeartbeatSender(int node, HostPort address, Owner owner, EventLoop loop, Executor lookups) {
    this.node = node;
    this.address = address;
    this.owner = owner;
    this.loop = loop;
    this.lookups = lookups;
  }

  void tick() {
    long nowMs = owner.awakeMs();
    if (channel == null) {
      if (nowMs >= connectAtMs) {
        resolveAndConnect();
      }
    } else if (nowMs - lastResponseMs >= FailureDetector.TIMEOUT_MS) {
      disconnect();
    } else if (nowMs >= heartbeatAtMs) {
      sendHeartbeat();
    }
  }

  void sendHeartbeat() {
    if (channel != null && channel.isActive() && channel.isWritable()) {
      heartbeatAtMs = owner.awakeMs() + HEARTBEAT_INTERVAL_MS;
      FrameHandler.write(
          channel, HandshakeCodec.encode(new Handshake.Addressed(node, owner.handshake())));
    }
  }

  void setAddress(HostPort newAddress) {
    if (!address.equals(newAddress)) {
      address = newAddress;
      disconnect();
    }
  }

  /**
   * Call it when the node has just been heard from: a connect that is still pending has then lost
   * its SYN.
   */
  void reconnectNow() {
    if (channel == null || !channel.isActive()) {
      closeChannel();
      resolveAndConnect();
    }
  }

  /**
   * Drops the connection for a new one, since TCP backs off for ever longer while a network is
   * split.
   */
  void disconnect() {
    if (channel != null) {
      closeChannel();
      owner.onUnreachable(node);
    }
  }

  void stop() {
    isStopped = true;
    disconnect();
  }

  private void closeChannel() {
    Channel old = channel;
    channel = null;
    hasResponse = false;
    FrameHandler.close(old);
  }

  private void resolveAndConnect() {
    if (!isLookingUp && !isStopped) {
      isLookingUp = true;
      HostPort wanted = address;
      CompletableFuture.supplyAsync(
              () -> new InetSocketAddress(wanted.host(), wanted.port()), lookups)
          .thenAcceptAsync(this::connect, loop);
    }
  }

  private void connect(InetSocketAddress target) {
    isLookingUp = false;
    connectAtMs = owner.awakeMs() + RECONNECT_MS;
    if (isStopped || target.isUnresolved()) {
      hasBroken = false;
      owner.onUnreachable(node);
      return;
    }
    ChannelFuture connecting =
        new Bootstrap()
            .group(loop)
            .channel(NioSocketChannel.class)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
            .handler(new ResponseHandler(target).initializer(owner.encryption()))
            .connect(target);
    channel = connecting.channel();
    lastResponseMs = owner.awakeMs();
    connecting.addListener(unused -> connected(connecting));
  }

  private void connected(ChannelFuture attempt) {
    Channel made = attempt.channel();
    if (!made.equals(channel)) {
      return;
    }
    if (attempt.isSuccess()) {
      made.closeFuture().addListener(unused -> closed(made));
      sendHeartbeat();
      return;
    }
    Throwable cause = attempt.cause();
    boolean refused =
        cause instanceof ConnectException && !(cause instanceof ConnectTimeoutException);
    boolean ended = hasBroken && refused;
    // A dying process may still reset one connection before its port is closed.
    hasBroken &= !(cause instanceof ConnectException);
    disconnect();
    if (ended) {
      owner.onStopped(node);
    }
  }

  private void closed(Channel which) {
    if (which.equals(channel)) {
      boolean worked = hasResponse;
      hasBroken |= worked;
      if (!worked && ++silentCloses == MAX_SILENT_CLOSES) {
        silentCloses = 0;
        owner.onIgnored(node);
      }
      disconnect();
      if (worked) {
        resolveAndConnect();
      } else if (hasBroken) {
        connectAtMs = owner.awakeMs();
      }
    }
  }

  private final class ResponseHandler extends FrameHandler {
    private final InetSocketAddress target;

    ResponseHandler(InetSocketAddress target) {
      this.target = target;
    }

    @Override
    void onTlsFailure(SSLException cause) {
      owner.onTlsFailure(node, String.valueOf(cause.getMessage()));
    }

    @Override
    void receive(Channel from, ByteBuf frame) throws IOException {
      HandshakeResponse response = HandshakeCodec.decodeResponse(ByteBufUtil.getBytes(frame));
      if (from.equals(channel)) {
        lastResponseMs = owner.awakeMs();
        hasResponse = true;
        silentCloses = 0;
        hasBroken = false;
        if (!response.isAccepted()) {
          closeChannel();
          connectAtMs = owner.awakeMs() + RECONNECT_AFTER_REJECTION_MS;
        }
        owner.onResponse(node, target, response);
      }
    }
  }
}
