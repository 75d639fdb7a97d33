package dev.millrace.cluster.peer;

import dev.millrace.bus.WireValues;
import dev.millrace.config.HostPort;
import dev.millrace.tls.Encryption;
import io.netty.bootstrap.Bootstrap;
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

/** Keeps a connection to one other node, and beats on it. It lives on the heartbeats' thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Each outcome is handled by a listener.
final class Dialer {
  static final int CONNECT_TIMEOUT_MS = 1000;

  private static final long BEAT_MS = 200;
  private static final long REDIAL_MS = 200;
  private static final long REDIAL_AFTER_REFUSAL_MS = 500;

  interface Owner {
    Greeting greeting();

    long awakeMs();

    Encryption encryption();

    void distrusted(int node, String reason);

    void answered(int node, InetSocketAddress at, Verdict verdict);

    /** The connection was lost, or could not be made. */
    void unreachable(int node);

    /** A connection that worked broke, and now nothing listens there. */
    void ended(int node);
  }

  private final int node;
  private final Owner owner;
  private final EventLoop loop;
  private final Executor lookups;
  private HostPort address;
  private @Nullable Channel channel;
  private boolean isLookingUp;
  private boolean isAnswered;

  /** Whether the last connection to be answered broke, and no later call has failed yet. */
  private boolean hasBroken;

  private boolean isStopped;
  private long dialAtMs;
  private long beatAtMs;
  private long answeredAtMs;

  Dialer(int node, HostPort address, Owner owner, EventLoop loop, Executor lookups) {
    this.node = node;
    this.address = address;
    this.owner = owner;
    this.loop = loop;
    this.lookups = lookups;
  }

  void tick() {
    long nowMs = owner.awakeMs();
    if (channel == null) {
      if (nowMs >= dialAtMs) {
        dial();
      }
    } else if (nowMs - answeredAtMs >= Silence.LIMIT_MS) {
      hangUp();
    } else if (nowMs >= beatAtMs) {
      beat();
    }
  }

  void beat() {
    if (channel != null && channel.isActive() && channel.isWritable()) {
      beatAtMs = owner.awakeMs() + BEAT_MS;
      Frames.write(channel, WireValues.encode(new Greeting.Call(node, owner.greeting())));
    }
  }

  void moveTo(HostPort newAddress) {
    if (!address.equals(newAddress)) {
      address = newAddress;
      hangUp();
    }
  }

  /** The node has just been heard from, so a call that still waits has lost its first packet. */
  void hurry() {
    if (channel == null || !channel.isActive()) {
      drop();
      dial();
    }
  }

  /** Starts afresh, since TCP backs off for ever longer while a network is split. */
  void hangUp() {
    if (channel != null) {
      drop();
      owner.unreachable(node);
    }
  }

  void stop() {
    isStopped = true;
    hangUp();
  }

  private void drop() {
    Channel old = channel;
    channel = null;
    isAnswered = false;
    Frames.close(old);
  }

  private void dial() {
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
    dialAtMs = owner.awakeMs() + REDIAL_MS;
    if (isStopped || target.isUnresolved()) {
      hasBroken = false;
      owner.unreachable(node);
      return;
    }
    ChannelFuture connecting =
        new Bootstrap()
            .group(loop)
            .channel(NioSocketChannel.class)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
            .handler(new Answers(target).behind(owner.encryption()))
            .connect(target);
    channel = connecting.channel();
    answeredAtMs = owner.awakeMs();
    connecting.addListener(unused -> connected(connecting));
  }

  private void connected(ChannelFuture attempt) {
    Channel made = attempt.channel();
    if (!made.equals(channel)) {
      return;
    }
    if (attempt.isSuccess()) {
      made.closeFuture().addListener(unused -> closed(made));
      beat();
      return;
    }
    Throwable cause = attempt.cause();
    boolean refused =
        cause instanceof ConnectException && !(cause instanceof ConnectTimeoutException);
    boolean ended = hasBroken && refused;
    // A dying process may still reset one call before its port is closed.
    hasBroken &= !(cause instanceof ConnectException);
    hangUp();
    if (ended) {
      owner.ended(node);
    }
  }

  private void closed(Channel which) {
    if (which.equals(channel)) {
      boolean worked = isAnswered;
      hasBroken |= worked;
      hangUp();
      if (worked) {
        dial();
      } else if (hasBroken) {
        dialAtMs = owner.awakeMs();
      }
    }
  }

  private final class Answers extends Frames {
    private final InetSocketAddress target;

    Answers(InetSocketAddress target) {
      this.target = target;
    }

    @Override
    void distrusted(SSLException cause) {
      owner.distrusted(node, String.valueOf(cause.getMessage()));
    }

    @Override
    void receive(Channel from, byte[] frame) throws IOException {
      Verdict verdict = WireValues.decode(frame, Verdict.class);
      if (from.equals(channel)) {
        answeredAtMs = owner.awakeMs();
        isAnswered = true;
        hasBroken = false;
        if (!verdict.isAccepted()) {
          drop();
          dialAtMs = owner.awakeMs() + REDIAL_AFTER_REFUSAL_MS;
        }
        owner.answered(node, target, verdict);
      }
    }
  }
}
