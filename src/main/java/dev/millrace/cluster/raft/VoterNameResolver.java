package dev.millrace.cluster.raft;

import dev.millrace.cluster.peer.Voter;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.thirdparty.io.grpc.EquivalentAddressGroup;
import org.apache.ratis.thirdparty.io.grpc.NameResolver;
import org.apache.ratis.thirdparty.io.grpc.NameResolverProvider;
import org.apache.ratis.thirdparty.io.grpc.NameResolverRegistry;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.StatusOr;
import org.jspecify.annotations.Nullable;

/**
 * Raft's log names each voter as {@code millrace:///NODE_FOLDER}, and the heartbeats say where that
 * is today. So nodes can move, even all at once, which a stored address would need a quorum for.
 * gRPC has one registry for the process; folder ids keep the nodes in it apart.
 */
final class VoterNameResolver extends NameResolverProvider {
  private static final String SCHEME = "millrace";
  private static final List<Directory> DIRECTORIES = new CopyOnWriteArrayList<>();

  static {
    NameResolverRegistry.getDefaultRegistry().register(new VoterNameResolver());
  }

  interface Directory {
    @Nullable InetSocketAddress find(Voter voter);
  }

  private VoterNameResolver() {}

  static void add(Directory directory) {
    DIRECTORIES.add(directory);
  }

  static void remove(Directory directory) {
    DIRECTORIES.remove(directory);
  }

  static RaftPeerId idOf(Voter voter) {
    return RaftPeerId.valueOf(voter.name());
  }

  static Voter voterOf(RaftPeerId id) {
    return Voter.parse(id.toString());
  }

  static RaftPeer peerOf(Voter voter) {
    return RaftPeer.newBuilder()
        .setId(idOf(voter))
        .setAddress(SCHEME + ":///" + voter.name())
        .build();
  }

  @Override
  public String getDefaultScheme() {
    return SCHEME;
  }

  @Override
  protected boolean isAvailable() {
    return true;
  }

  /** The lowest, so that other users of gRPC keep their default. */
  @Override
  protected int priority() {
    return 0;
  }

  @Override
  public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args args) {
    return SCHEME.equals(target.getScheme())
        ? new Lookup(Voter.parse(target.getPath().substring(1)))
        : null;
  }

  private static final class Lookup extends NameResolver {
    private final Voter voter;
    private @Nullable Listener2 listener;

    Lookup(Voter voter) {
      this.voter = voter;
    }

    @Override
    public String getServiceAuthority() {
      return "node-" + voter.node();
    }

    @Override
    public void start(Listener2 newListener) {
      listener = newListener;
      refresh();
    }

    @Override
    public void refresh() {
      Listener2 subscriber = Objects.requireNonNull(listener);
      for (Directory directory : DIRECTORIES) {
        InetSocketAddress address = directory.find(voter);
        if (address != null) {
          var found = StatusOr.fromValue(List.of(new EquivalentAddressGroup(address)));
          subscriber.onResult(ResolutionResult.newBuilder().setAddressesOrError(found).build());
          return;
        }
      }
      subscriber.onError(Status.UNAVAILABLE.withDescription(voter.name() + " does not answer"));
    }

    @Override
    public void shutdown() {}
  }
}
