package dev.millrace.cluster.peer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.bus.WireValues;
import dev.millrace.config.HostPort;
import dev.millrace.model.Complaints;
import dev.millrace.tls.Encryption;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls every other node and listens to their calls. It has a thread of its own, which holds all
 * its state, so that a busy or stalled data loop never makes a node look dead.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Timers end with the thread, and writes may fail.
public final class Heartbeats implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeats.class);
  private static final int MAX_NODES = 1024;

  private final Host host;
  private final int self;
  private final Doorman doorman;
  private final Standing standing;
  private final Roll roll;
  private final Routes routes = new Routes();
  private final Silence silence = new Silence(nowMs());
  private final Complaints complaints = new Complaints(LOG);
  private final Map<Integer, Greeting> heard = new HashMap<>();
  private final Map<Integer, Channel> callers = new HashMap<>();
  private final Map<Integer, Dialer> dialers = new HashMap<>();
  private final AtomicBoolean beatIsDue = new AtomicBoolean();
  private final EventLoopGroup thread =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("millrace-heartbeats", true), NioIoHandler.newFactory());
  private final EventLoop loop = thread.next();

  /** The port, and the connections that came in by it. */
  private final ChannelGroup listening = new DefaultChannelGroup(loop, true);

  /** At most one lookup a node is under way. */
  private final ExecutorService lookups =
      Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-lookup", true));

  private volatile boolean isAdmitted;
  private boolean isExpelled;
  private boolean isClosed;

  public Heartbeats(Host host) {
    this.host = host;
    Greeting own = host.greeting();
    self = own.node().id();
    doorman = new Doorman(host);
    standing = new Standing(own.listed().stream().filter(node -> node != self).toList());
    roll = new Roll(host);
  }

  /** Blocks until it listens. */
  public void start(InetSocketAddress address) {
    // The first use of the codec is slow, and would pass for silence.
    WireValues.encode(new Greeting.Call(self, host.greeting()));
    ChannelFuture bound =
        new ServerBootstrap()
            .group(thread)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_REUSEADDR, true)
            .childHandler(new Calls())
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw Port.unusable(address, bound.cause());
    }
    listening.add(bound.channel());
    loop.scheduleWithFixedDelay(this::tick, 0, Silence.TICK_MS, MILLISECONDS);
  }

  public Roll roll() {
    return roll;
  }

  public Routes routes() {
    return routes;
  }

  /** Whether each listed node has been tried, and none that answered stands in this one's way. */
  public boolean isAdmitted() {
    return isAdmitted;
  }

  /** This node's greeting has changed: tells the others now. Any thread may call. */
  public void beatNow() {
    if (beatIsDue.compareAndSet(false, true)) {
      try {
        loop.execute(this::beat);
      } catch (RejectedExecutionException stopped) {
        // The others have been told, by the closing of the port.
      }
    }
  }

  @Override
  public void close() {
    // Netty's own shutdown can miss channels, and the others would then hear nothing end.
    if (!thread.isShuttingDown()) {
      loop.submit(this::hangUpAll).awaitUninterruptibly();
    }
    thread.shutdownGracefully(0, 1000, MILLISECONDS).awaitUninterruptibly();
    lookups.shutdown();
  }

  Greeting greeting() {
    return host.greeting();
  }

  Encryption encryption() {
    return host.encryption();
  }

  /** For the peer link, on any thread. */
  boolean accepts(Greeting.Call call) {
    Greeting living = roll.heard().get(call.from().node().id());
    return doorman.judge(call, living).isAccepted() && greeting().sharesClusterWith(call.from());
  }

  private void hangUpAll() {
    isClosed = true;
    listening.close();
    dialers.values().forEach(Dialer::stop);
  }

  private void beat() {
    beatIsDue.set(false);
    dialers.values().forEach(Dialer::beat);
    publish();
  }

  private void tick() {
    if (isClosed) {
      return;
    }
    try {
      silence.tick(nowMs()).forEach(node -> lose(node, "has been silent for 2 s"));
      followKnownNodes();
      dialers.values().forEach(Dialer::tick);
      reviewStanding();
    } catch (RuntimeException bug) {
      // An escaping exception would cancel the timer, and so end all heartbeats.
      LOG.error("Sending heartbeats failed", bug);
    }
  }

  /** A node's own word for its address beats the settings and the metadata. */
  private void followKnownNodes() {
    Map<Integer, HostPort> known = new HashMap<>(host.knownNodes());
    heard.forEach((node, greeting) -> known.compute(node, (n, old) -> greeting.node().peer()));
    known.remove(self);
    known.forEach((node, address) -> dialer(node, address).moveTo(address));
    Map.copyOf(dialers)
        .forEach(
            (node, dialer) -> {
              if (!known.containsKey(node)) {
                dialers.remove(node);
                dialer.stop();
                silence.forget(node);
                publish();
              }
            });
  }

  private Dialer dialer(int node, HostPort address) {
    silence.expect(node);
    return dialers.computeIfAbsent(
        node, unused -> new Dialer(node, address, new Outcomes(), loop, lookups));
  }

  private void reviewStanding() {
    if (!isExpelled) {
      var expulsion =
          standing.expulsion(host.isEstablished(), greeting().hasJournal(), silence.awakeMs());
      isExpelled = expulsion.isPresent();
      isAdmitted = !isExpelled && standing.isAdmitted();
      expulsion.ifPresent(host::refused);
    }
  }

  private void hear(Channel channel, Greeting.Call call) {
    Greeting greeting = call.from();
    int node = greeting.node().id();
    HostPort address = greeting.node().peer();
    boolean isOneTooMany = dialers.size() >= MAX_NODES && !dialers.containsKey(node);
    if (address == null || isOneTooMany || !channel.isWritable()) {
      Frames.close(channel);
      return;
    }
    Verdict verdict = doorman.judge(call, heard.get(node));
    ChannelFuture answered = Frames.write(channel, WireValues.encode(verdict));
    if (!verdict.isAccepted()) {
      Greeting rival = heard.get(node);
      // At the same address it has most likely restarted, and will be let in on its next call.
      if (rival == null || !address.equals(rival.node().peer())) {
        complaints.warn("Refused a node at " + address + ": " + verdict.reason());
      }
      answered.addListener(ChannelFutureListener.CLOSE);
      return;
    }
    silence.heard(node);
    Greeting before = heard.put(node, greeting);
    Channel earlier = callers.put(node, channel);
    if (!channel.equals(earlier)) {
      Frames.close(earlier);
      Dialer dialer = dialer(node, address);
      dialer.moveTo(address);
      dialer.hurry();
    }
    if (before == null) {
      LOG.info("Node {} is up, at {}", node, address);
    }
    if (!greeting.equals(before)) {
      publish();
    }
  }

  private void lose(int node, String how) {
    if (heard.remove(node) != null) {
      LOG.warn("Node {} {}", node, how);
      Frames.close(callers.remove(node));
      Dialer dialer = dialers.get(node);
      if (dialer != null) {
        dialer.hangUp();
      }
    }
    publish();
  }

  private void publish() {
    roll.publish(heard, silence.gone());
  }

  private static long nowMs() {
    return System.nanoTime() / 1_000_000;
  }

  private final class Calls extends ChannelInitializer<Channel> {
    @Override
    protected void initChannel(Channel accepted) {
      var frames =
          new Frames() {
            @Override
            void receive(Channel channel, byte[] frame) throws IOException {
              hear(channel, WireValues.decode(frame, Greeting.Call.class));
            }
          };
      listening.add(accepted);
      frames.expectFrameSoon(accepted);
      accepted.pipeline().addLast(frames);
      encryption().accept(accepted);
    }
  }

  private final class Outcomes implements Dialer.Owner {
    @Override
    public Greeting greeting() {
      return host.greeting();
    }

    @Override
    public Encryption encryption() {
      return host.encryption();
    }

    @Override
    public void distrusted(int node, String reason) {
      complaints.warn(
          "TLS with node " + node + " failed; compare their cluster.tls settings: " + reason);
    }

    @Override
    public long awakeMs() {
      return silence.awakeMs();
    }

    @Override
    public void answered(int node, InetSocketAddress at, Verdict verdict) {
      standing.answered(node, verdict, awakeMs());
      Greeting known = heard.get(node);
      if (verdict.isAccepted() && known != null && !known.node().run().equals(verdict.run())) {
        // Another run has its port, so it restarted before any call could be refused.
        ended(node);
        return;
      }
      if (verdict.isAccepted()) {
        routes.open(node, at);
        return;
      }
      routes.close(node);
      reviewStanding();
      if (!isExpelled && verdict.kind() != Verdict.Kind.DUPLICATE) {
        complaints.warn("Node " + node + " does not accept this node: " + verdict.reason());
      }
    }

    @Override
    public void unreachable(int node) {
      standing.unreachable(node);
      routes.close(node);
    }

    @Override
    public void ended(int node) {
      silence.ended(node);
      lose(node, "has stopped");
    }
  }
}
