package dev.millrace.partition.follower;

import dev.millrace.bus.Address;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import java.util.HashMap;
import java.util.Map;

/** Assigns each replica that one verticle follows to the fetcher for its leader's verticle. */
public final class ReplicaFetcherManager {
  /** The position is sent again in each partition epoch. */
  private record Assignment(ReplicaFetcher fetcher, int partitionEpoch) {}

  private final ReplicaContext context;
  private final RpcEndpoint rpc;
  private final Map<Address, ReplicaFetcher> byLeader = new HashMap<>();
  private final Map<PartitionId, Assignment> assigned = new HashMap<>();

  public ReplicaFetcherManager(ReplicaContext context, RpcEndpoint rpc) {
    this.context = context;
    this.rpc = rpc;
  }

  /** Sends a follower's position again, after a change that no fetch response caused. */
  public void refetch(Replica replica) {
    Assignment assignment = assigned.get(replica.id());
    if (assignment != null && replica.isFollowing()) {
      assignment.fetcher().remove(replica);
      assignment.fetcher().add(replica);
    }
  }

  /** Call whenever the replica's role may have changed. */
  public void update(Replica replica) {
    NodeRegistration leader =
        replica.isFollowing()
            ? context.view().current().registration(replica.partitionState().leader())
            : null;
    Assignment wanted = null;
    if (leader != null) {
      ReplicaFetcher fetcher =
          byLeader.computeIfAbsent(
              leader.node().ownerOf(replica.id()), to -> new ReplicaFetcher(context, rpc, to));
      wanted = new Assignment(fetcher, replica.partitionState().partitionEpoch());
    }
    Assignment before =
        wanted == null ? assigned.remove(replica.id()) : assigned.put(replica.id(), wanted);
    if (before != null && !before.equals(wanted)) {
      before.fetcher().remove(replica);
    }
    if (wanted != null && !wanted.equals(before)) {
      wanted.fetcher().add(replica);
    }
  }
}
