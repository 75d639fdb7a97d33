package dev.millrace.cluster.raft;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.tls.ClusterTls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.DivisionInfo;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage.StartupOption;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.ExitUtils;
import org.apache.ratis.util.LifeCycle;
import org.apache.ratis.util.function.CheckedSupplier;

/** Wraps one Ratis server from its start to its close. Its requests may block briefly. */
final class RaftPeerServer implements AutoCloseable {
  /** gRPC warns of each node that is down, past SLF4J. Held here, or the level would be lost. */
  private static final Logger GRPC_LOG = Logger.getLogger("org.apache.ratis.thirdparty");

  static {
    GRPC_LOG.setLevel(Level.SEVERE);
    ExitUtils.disableSystemExit();
  }

  private final RaftServer server;
  private final RaftServer.Division division;
  private final RaftGroupId group;
  private final ClientId client = ClientId.randomId();
  private final AtomicLong calls = new AtomicLong();

  private RaftPeerServer(RaftServer server, RaftGroupId group) throws IOException {
    this.server = server;
    this.group = group;
    division = server.getDivision(group);
  }

  /**
   * Blocks. Stored voters override the initial voters. A node that joins later starts with none,
   * and so waits.
   */
  static RaftPeerServer start(
      Voter self,
      InetSocketAddress bound,
      Optional<ClusterTls> tls,
      ClusterIdentity clusterIdentity,
      RaftFiles files,
      MetadataStateMachine machine)
      throws IOException {
    RaftPeerId id = VoterNameResolver.idOf(self);
    var parameters = new Parameters();
    tls.ifPresent(given -> GrpcConfigKeys.TLS.setConf(parameters, RaftSettings.mutual(given)));
    GrpcConfigKeys.Server.setServicesCustomizer(
        parameters,
        (grpc, services) ->
            grpc.intercept(new DurableReplyInterceptor(machine.syncer()))
                .intercept(new RecipientInterceptor(id)));
    List<Voter> first =
        clusterIdentity.initialVoters().contains(self)
            ? clusterIdentity.initialVoters()
            : List.of();
    RaftGroupId group = RaftGroupId.valueOf(clusterIdentity.id());
    machine.syncer().beforeStart();
    RaftServer server =
        RaftServer.newBuilder()
            .setServerId(id)
            .setGroup(RaftGroup.valueOf(group, peersOf(first)))
            .setOption(StartupOption.RECOVER)
            .setStateMachine(machine)
            .setProperties(RaftSettings.of(bound, files.root()))
            .setParameters(parameters)
            .build();
    try {
      server.start();
      machine.syncer().syncAllFolders();
      return new RaftPeerServer(server, group);
    } catch (IOException | RuntimeException e) {
      server.close();
      throw new IOException(e.getCause() == null ? e : e.getCause());
    }
  }

  boolean isAlive() {
    return division.getInfo().isAlive();
  }

  /** True only once this server has applied all that earlier leaders committed. */
  boolean isLeader() {
    return division.getInfo().isLeaderReady();
  }

  Optional<Voter> leader() {
    DivisionInfo info = division.getInfo();
    RaftPeerId leader = info.getLeaderId();
    boolean isKnown =
        leader != null && (leader.equals(server.getId()) ? isLeader() : info.isFollower());
    return isKnown ? Optional.of(VoterNameResolver.voterOf(leader)) : Optional.empty();
  }

  /** A newcomer cannot vote until a leader has let it in, and a change needs both majorities. */
  boolean hasSettledVoters() {
    return division.getInfo().getLifeCycleState() == LifeCycle.State.RUNNING
        && division.getRaftConf().getPreviousPeers().isEmpty();
  }

  /** While the voters change, the old and the new. */
  Set<Voter> voters() {
    return division.getRaftConf().getAllPeers().stream()
        .map(peer -> VoterNameResolver.voterOf(peer.getId()))
        .collect(Collectors.toSet());
  }

  void reportTo(QuorumMonitor monitor) {
    monitor.sample(division, voters(), System.currentTimeMillis());
  }

  CompletableFuture<RaftClientReply> append(byte[] entry) {
    return submit(
        () ->
            server.submitClientRequestAsync(
                RaftClientRequest.newBuilder()
                    .setClientId(client)
                    .setServerId(server.getId())
                    .setGroupId(group)
                    .setCallId(calls.incrementAndGet())
                    .setMessage(Message.valueOf(UnsafeByteOperations.unsafeWrap(entry)))
                    .setType(RaftClientRequest.writeRequestType())
                    .build()));
  }

  CompletableFuture<RaftClientReply> setVoters(Set<Voter> voters) {
    return submit(
        () ->
            server.setConfigurationAsync(
                new SetConfigurationRequest(
                    client, server.getId(), group, calls.incrementAndGet(), peersOf(voters))));
  }

  /** Ratis first brings the successor up to date. */
  CompletableFuture<RaftClientReply> transferLeadership(Voter successor, long timeoutMs) {
    RaftPeerId to = VoterNameResolver.idOf(successor);
    return submit(
        () ->
            server.transferLeadershipAsync(
                new TransferLeadershipRequest(
                    client, server.getId(), group, calls.incrementAndGet(), to, timeoutMs)));
  }

  /**
   * Stands for election now, as if the leader had asked it to. Ratis declines if it has moved on to
   * another leader or term.
   */
  void campaignInPlaceOf(Voter leader) throws IOException {
    TermIndex last = division.getRaftLog().getLastEntryTermIndex();
    if (last != null) {
      server.startLeaderElection(
          StartLeaderElectionRequestProto.newBuilder()
              .setServerRequest(
                  RaftRpcRequestProto.newBuilder()
                      .setRequestorId(VoterNameResolver.idOf(leader).toByteString())
                      .setReplyId(server.getId().toByteString())
                      .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(group.toByteString())))
              .setLeaderLastEntry(last.toProto())
              .build());
    }
  }

  /** Replaces the connection at once, and then blocks for seconds while the old one drains. */
  void reconnect(Voter voter) {
    server
        .getServerRpc()
        .handleException(VoterNameResolver.idOf(voter), new IOException("moved"), true);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private static CompletableFuture<RaftClientReply> submit(
      CheckedSupplier<CompletableFuture<RaftClientReply>, IOException> request) {
    try {
      return request.get();
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static List<RaftPeer> peersOf(Collection<Voter> voters) {
    return voters.stream().map(VoterNameResolver::peerOf).toList();
  }
}
