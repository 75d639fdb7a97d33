package dev.millrace.cluster.peer;

import dev.millrace.bus.WireValues;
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
final class Lane {
  private static final long RECONNECT_NANOS = 20_000_000;

  private final Context context;
  private final EventLoop loop;
  private final int node;
  private final Heartbeats heartbeats;
  private @Nullable Connection connection;
  private long connectAtNanos = System.nanoTime();

  Lane(Context context, int node, Heartbeats heartbeats) {
    this.context = context;
    this.loop = NettyLoops.of(context);
    this.node = node;
    this.heartbeats = heartbeats;
  }

  /** Any thread may call. */
  void send(byte[] message) {
    if (!loop.inEventLoop()) {
      later(() -> send(message));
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
    later(() -> Frames.close(connection == null ? null : connection.channel));
  }

  private void later(Runnable task) {
    try {
      loop.execute(task);
    } catch (RejectedExecutionException stopped) {
      // A loop closes its channels as it stops.
    }
  }

  private @Nullable Connection connect() {
    InetSocketAddress target = heartbeats.routes().to(node, Port.LINK);
    if (target == null || System.nanoTime() - connectAtNanos < 0) {
      return null;
    }
    ChannelFuture connecting =
        NettyLoops.client(context)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, Dialer.CONNECT_TIMEOUT_MS)
            .option(ChannelOption.TCP_NODELAY, true)
            .handler(new OneWay().behind(heartbeats.encryption()))
            .connect(target);
    var made = new Connection(connecting.channel());
    made.send(WireValues.encode(new Greeting.Call(node, heartbeats.greeting())));
    connecting.addListener(
        outcome -> {
          if (outcome.isSuccess()) {
            made.open();
          } else {
            connectAtNanos = System.nanoTime() + RECONNECT_NANOS;
            made.early.clear();
          }
        });
    return made;
  }

  private static final class Connection {
    private final Channel channel;
    private final List<byte[]> early = new ArrayList<>();
    private final Backlog backlog = new Backlog();
    private boolean isConnected;

    Connection(Channel channel) {
      this.channel = channel;
    }

    void send(byte[] message) {
      if (backlog.admit(message.length)) {
        if (isConnected) {
          write(message);
        } else {
          early.add(message);
        }
      }
    }

    void open() {
      isConnected = true;
      early.forEach(this::write);
      early.clear();
    }

    private void write(byte[] message) {
      int bytes = message.length;
      Frames.write(channel, message).addListener(unused -> backlog.release(bytes));
    }
  }

  /** Answers come on the other node's own lanes. */
  private static final class OneWay extends Frames {
    @Override
    void receive(Channel channel, byte[] frame) throws IOException {
      throw new IOException("The peer link goes one way");
    }
  }
}
