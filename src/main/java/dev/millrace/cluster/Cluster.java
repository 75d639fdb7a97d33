package dev.millrace.cluster;

import dev.millrace.bus.NodeLink;
import dev.millrace.cluster.eventbus.EventBusLink;
import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.cluster.peer.Handshake;
import dev.millrace.cluster.peer.Handshake.Versions;
import dev.millrace.cluster.peer.HeartbeatService;
import dev.millrace.cluster.peer.LocalNode;
import dev.millrace.cluster.peer.PeerLink;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.raft.RaftMetadataLog;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.model.StartupException;
import dev.millrace.tls.ChannelEncryption;
import dev.millrace.tls.ClusterTls;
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
  /** The oldest protocol version that this release speaks. */
  private static final int OLDEST_PROTOCOL = 2;

  private static final int OLDEST_FORMAT = 1;

  private final ClusterAddresses addresses;
  private final ClusterFolder folder;
  private final LocalHeartbeat localHeartbeat;
  private final MetadataView view;
  private final Consumer<StartupException> onFatal;
  private final Optional<ClusterTls> tls;
  private final HeartbeatService heartbeats;
  private final RaftMetadataLog log;
  private final PeerLink peerLink;
  private final EventBusLink busLink;
  private final ClusterLifecycle lifecycle;

  private Cluster(
      ClusterAddresses addresses,
      Optional<ClusterTls> tls,
      ClusterFolder folder,
      LocalHeartbeat localHeartbeat,
      MetadataView view,
      Consumer<StartupException> onFatal) {
    this.addresses = addresses;
    this.tls = tls;
    this.folder = folder;
    this.localHeartbeat = localHeartbeat;
    this.view = view;
    this.onFatal = onFatal;
    var localNode = new ThisNode();
    heartbeats = new HeartbeatService(localNode);
    log =
        new RaftMetadataLog(
            Voter.of(localHeartbeat.current().node()),
            ClusterPort.RAFT.of(addresses.bound()),
            tls,
            view,
            heartbeats.liveness(),
            heartbeats.routes(),
            addresses.listed().keySet());
    peerLink = new PeerLink(heartbeats);
    busLink =
        new EventBusLink(
            addresses.self(), addresses.bound(), addresses.advertised(), heartbeats.routes(), tls);
    lifecycle = new ClusterLifecycle(localNode, folder, heartbeats, log, busLink, onFatal);
  }

  /**
   * Blocks briefly.
   *
   * @param onFatal is called, on any thread, with the reason why the node must stop
   */
  public static Cluster open(
      Config config,
      Optional<ClusterTls> tls,
      ClusterFolder folder,
      LocalHeartbeat localHeartbeat,
      MetadataView view,
      Consumer<StartupException> onFatal) {
    var cluster =
        new Cluster(ClusterAddresses.of(config), tls, folder, localHeartbeat, view, onFatal);
    try {
      cluster.heartbeats.start(ClusterPort.HEARTBEATS.of(cluster.addresses.bound()));
    } catch (RuntimeException e) {
      cluster.close();
      throw e;
    }
    localHeartbeat.onChange(cluster.heartbeats::sendNow);
    cluster.lifecycle.start();
    return cluster;
  }

  public NodeLiveness liveness() {
    return heartbeats.liveness();
  }

  public MetadataLog log() {
    return log;
  }

  /** Builds the node's clustered Vert.x. Blocks briefly. Close it after this cluster. */
  public Vertx vertx(VertxBuilder builder, VertxOptions options) {
    return busLink.build(builder, options);
  }

  /** Passes the messages from both links to {@code inbox}, on any thread. Blocks briefly. */
  public void listen(Vertx vertx, NodeLink.Inbox inbox) {
    peerLink.listen(vertx, ClusterPort.LINK.of(addresses.bound()), inbox);
    busLink.listen(vertx, inbox);
  }

  public NodeLink peerLink() {
    return peerLink;
  }

  public NodeLink busLink() {
    return busLink;
  }

  /** What keeps this node from reaching a controller, in words that complete "Waiting for". */
  public Optional<String> waitingFor() {
    return view.controller().isPresent() ? Optional.empty() : Optional.of(lifecycle.waitingFor());
  }

  /** Whether the event bus reaches every node that the heartbeats do. */
  public boolean isBusComplete() {
    return busLink.hasJoined()
        && liveness().alive().keySet().stream()
            .allMatch(node -> node == addresses.self() || busLink.reaches(node));
  }

  /** Whether a majority of the voters would still be alive without this node. */
  public boolean canSpareThisNode() {
    return log.canSpareSelf();
  }

  /**
   * If this node is the controller, transfers Raft's leadership. Blocks for two seconds at most.
   */
  public void transferLeadership() {
    log.transferLeadership();
  }

  /** Blocks. The other nodes notice at once. */
  @Override
  public void close() {
    lifecycle.close();
    peerLink.close();
    heartbeats.close();
    log.close();
    busLink.close();
  }

  private final class ThisNode implements LocalNode {
    private final List<Integer> listed = List.copyOf(addresses.listed().keySet());

    @Override
    public Handshake handshake() {
      NodeHeartbeat heartbeat = localHeartbeat.current();
      NodeInfo node = heartbeat.node();
      // Read in this order, so that a folder that is just joining never appears empty.
      boolean hasJournal = folder.hasJournal();
      ClusterIdentity clusterIdentity = folder.clusterIdentity();
      return new Handshake(
          heartbeat,
          new Versions(OLDEST_PROTOCOL, node.protocolVersion()),
          new Versions(OLDEST_FORMAT, node.formatVersion()),
          clusterIdentity,
          hasJournal && clusterIdentity == null,
          listed,
          folder.runs(),
          view.controller().isPresent());
    }

    @Override
    public ChannelEncryption encryption() {
      return tls.map(ClusterTls::encryption).orElse(ChannelEncryption.NONE);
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
      for (NodeRegistration registration : view.current().registrations()) {
        HostPort address = registration.node().peer();
        if (address != null) {
          known.putIfAbsent(registration.id(), address);
        }
      }
      return known;
    }

    @Override
    public void onRejected(String reason, boolean wasRemoved) {
      onFatal.accept(wasRemoved ? StartupException.removal(reason) : new StartupException(reason));
    }
  }
}
