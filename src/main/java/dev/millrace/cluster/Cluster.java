package dev.millrace.cluster;

import dev.millrace.bus.Link;
import dev.millrace.cluster.eventbus.BusLink;
import dev.millrace.cluster.peer.Founding;
import dev.millrace.cluster.peer.Greeting;
import dev.millrace.cluster.peer.Greeting.Versions;
import dev.millrace.cluster.peer.Heartbeats;
import dev.millrace.cluster.peer.Host;
import dev.millrace.cluster.peer.PeerLink;
import dev.millrace.cluster.peer.Port;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.raft.RaftMetadataLog;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.metadata.Beat;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.metadata.Presence;
import dev.millrace.model.StartupException;
import dev.millrace.tls.Encryption;
import dev.millrace.tls.NodeTls;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * One node's part in a cluster. Nothing here waits for other nodes: heartbeats start at once, and
 * Raft and Hazelcast follow in the background, as soon as the node knows its cluster.
 */
public final class Cluster implements AutoCloseable {
  /** The oldest that this release can still speak and read. */
  private static final int OLDEST_PROTOCOL = 1;

  private static final int OLDEST_FORMAT = 1;

  private final Addresses addresses;
  private final ClusterFolder folder;
  private final OwnBeat own;
  private final MetadataView view;
  private final Consumer<StartupException> onFatal;
  private final Optional<NodeTls> tls;
  private final Heartbeats heartbeats;
  private final RaftMetadataLog log;
  private final PeerLink peerLink;
  private final BusLink busLink;
  private final Steward steward;

  private Cluster(
      Addresses addresses,
      Optional<NodeTls> tls,
      ClusterFolder folder,
      OwnBeat own,
      MetadataView view,
      Consumer<StartupException> onFatal) {
    this.addresses = addresses;
    this.tls = tls;
    this.folder = folder;
    this.own = own;
    this.view = view;
    this.onFatal = onFatal;
    var host = new ThisNode();
    heartbeats = new Heartbeats(host);
    log =
        new RaftMetadataLog(
            Voter.of(own.current().node()),
            Port.RAFT.of(addresses.bound()),
            tls,
            view,
            heartbeats.roll(),
            heartbeats.routes(),
            addresses.listed().keySet());
    peerLink = new PeerLink(heartbeats);
    busLink =
        new BusLink(addresses.self(), addresses.bound(), addresses.own(), heartbeats.routes(), tls);
    steward = new Steward(host, folder, heartbeats, log, busLink, onFatal);
  }

  /**
   * Blocks briefly.
   *
   * @param onFatal is told, on any thread, that the node must stop, and why
   */
  public static Cluster open(
      Config config,
      Optional<NodeTls> tls,
      ClusterFolder folder,
      OwnBeat own,
      MetadataView view,
      Consumer<StartupException> onFatal) {
    var cluster = new Cluster(Addresses.of(config), tls, folder, own, view, onFatal);
    try {
      cluster.heartbeats.start(Port.HEARTBEATS.of(cluster.addresses.bound()));
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
    own.onChange(cluster.heartbeats::beatNow);
    cluster.steward.start();
    return cluster;
  }

  public Presence presence() {
    return heartbeats.roll();
  }

  public MetadataLog log() {
    return log;
  }

  /** Builds the node's clustered Vert.x. Blocks briefly. Close it after this cluster. */
  public Vertx vertx(VertxBuilder builder, VertxOptions options) {
    return busLink.build(builder, options);
  }

  /** Hands what either link brings to {@code deliver}, on any thread. Blocks briefly. */
  public void listen(Vertx vertx, Consumer<byte[]> deliver) {
    peerLink.listen(vertx, Port.LINK.of(addresses.bound()), deliver);
    busLink.listen(vertx, deliver);
  }

  public Link peerLink() {
    return peerLink;
  }

  public Link busLink() {
    return busLink;
  }

  /** What keeps this node from reaching a controller, in words that complete "Waiting for". */
  public Optional<String> waitingFor() {
    return view.controller().isPresent() ? Optional.empty() : Optional.of(steward.waitingFor());
  }

  /** Whether the event bus reaches every node that the heartbeats do. */
  public boolean isBusComplete() {
    return busLink.hasJoined()
        && presence().alive().keySet().stream()
            .allMatch(node -> node == addresses.self() || busLink.reaches(node));
  }

  /** Whether a majority of the voters would still be alive without this node. */
  public boolean canSpareThisNode() {
    return log.canSpareSelf();
  }

  /** If this node is the controller, passes that on. Blocks for two seconds at most. */
  public void handOver() {
    log.handOver();
  }

  /** Blocks. The other nodes notice at once. */
  @Override
  public void close() {
    steward.close();
    peerLink.close();
    heartbeats.close();
    log.close();
    busLink.close();
  }

  private final class ThisNode implements Host {
    private final List<Integer> listed = List.copyOf(addresses.listed().keySet());

    @Override
    public Greeting greeting() {
      Beat beat = own.current();
      NodeInfo node = beat.node();
      // In this order, a folder that is just joining never shows as empty.
      boolean hasJournal = folder.hasJournal();
      Founding founding = folder.founding();
      return new Greeting(
          beat,
          new Versions(OLDEST_PROTOCOL, node.protocolVersion()),
          new Versions(OLDEST_FORMAT, node.formatVersion()),
          founding,
          hasJournal && founding == null,
          listed);
    }

    @Override
    public Encryption encryption() {
      return tls.map(NodeTls::encryption).orElse(Encryption.NONE);
    }

    @Override
    public boolean isEstablished() {
      return log.hasKnownLeader();
    }

    @Override
    public boolean hasLeft(Voter voter) {
      return view.current().wasRemoved(voter.folderId()) && !log.needs(voter);
    }

    /** The settings win, so that a whole cluster can be restored at new addresses. */
    @Override
    public Map<Integer, HostPort> knownNodes() {
      Map<Integer, HostPort> known = new HashMap<>(addresses.listed());
      for (Member member : view.current().members()) {
        HostPort address = member.node().peer();
        if (address != null) {
          known.putIfAbsent(member.id(), address);
        }
      }
      return known;
    }

    @Override
    public void refused(String reason) {
      onFatal.accept(new StartupException(reason));
    }
  }
}
