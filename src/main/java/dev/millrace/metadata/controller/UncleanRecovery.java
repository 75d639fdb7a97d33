package dev.millrace.metadata.controller;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds leaders for partitions whose ISR is empty: queries the live replicas' logs, and has {@link
 * UncleanRecoveryElection} choose among them.
 */
final class UncleanRecovery {
  /**
   * A replica rejects the query until its metadata has caught up with the controller's, which takes
   * a moment.
   */
  private static final long RETRY_MS = 100;

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final ControllerQueue queue;
  private final MetadataView view;
  private final Set<PartitionId> inProgress = new HashSet<>();
  private boolean retryScheduled;

  UncleanRecovery(Loop loop, RpcEndpoint rpc, ControllerQueue queue, MetadataView view) {
    this.loop = loop;
    this.rpc = rpc;
    this.queue = queue;
    this.view = view;
  }

  void start() {
    Metadata metadata = view.current();
    rpc.failCallsTo(node -> !metadata.isUp(node));
    metadata.forEachPartition(
        (id, partitionState) -> {
          List<Integer> candidates =
              UncleanRecoveryElection.replicasToCompare(partitionState, metadata);
          if (!candidates.isEmpty() && inProgress.add(id)) {
            compare(metadata, id, partitionState.leaderEpoch(), candidates);
          }
        });
  }

  private void compare(Metadata metadata, PartitionId id, int epoch, List<Integer> candidates) {
    Map<Integer, ReplicaLogInfo> logs = new HashMap<>();
    List<Future<ReplicaLogInfo>> responses =
        metadata.registrations().stream()
            .filter(registration -> candidates.contains(registration.id()))
            .map(
                registration ->
                    rpc.call(registration.node().ownerOf(id), new ReplicaLogInfo.Query(id, epoch))
                        .andThen(response -> logs.put(registration.id(), response.result())))
            .toList();
    Future.join(responses)
        .compose(
            unused ->
                queue.submit(
                    delta -> {
                      UncleanRecoveryElection.elect(delta, id, epoch, logs);
                      return true;
                    }))
        .onComplete(outcome -> inProgress.remove(id))
        .onFailure(unused -> retrySoon());
  }

  private void retrySoon() {
    if (!retryScheduled) {
      retryScheduled = true;
      loop.after(
          RETRY_MS,
          () -> {
            retryScheduled = false;
            if (queue.isActive()) {
              start();
            }
          });
    }
  }
}
