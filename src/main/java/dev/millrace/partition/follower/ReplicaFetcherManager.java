package dev.millrace.partition.follower;

import dev.millrace.bus.Address;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchResponse;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import java.util.HashMap;
import java.util.Map;

/** Assigns each replica that one verticle follows to the fetcher for its leader's verticle. */
public final class ReplicaFetcherManager {
  /** A new fetch is opened in each partition epoch. */
  private record Assignment(ReplicaFetcher fetcher, int partitionEpoch) {}

  private final ReplicaContext context;
  private final RpcEndpoint rpc;
  private final Map<Address, ReplicaFetcher> byLeader = new HashMap<>();
  private final Map<PartitionId, Assignment> assigned = new HashMap<>();

  public ReplicaFetcherManager(ReplicaContext context, RpcEndpoint rpc) {
    this.context = context;
    this.rpc = rpc;
  }

  /** Call when a replica has been flushed or compacted, which its leader waits to hear. */
  public void report(Replica replica) {
    Assignment assignment = assigned.get(replica.id());
    if (assignment != null) {
      assignment.fetcher().report(replica);
    }
  }

  /** Takes the response over. */
  public void onResponse(ReplicaFetchResponse response) {
    try {
      ReplicaFetcher fetcher = byLeader.get(response.leader());
      if (fetcher != null) {
        fetcher.onResponse(response);
      }
    } finally {
      ReplicaFetchResponse.release(response.results());
    }
  }

  /** Call every {@link ReplicaFetchRequest#KEEPALIVE_MS}. */
  public void maintain() {
    byLeader.values().forEach(ReplicaFetcher::maintain);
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
