package dev.millrace.metadata.controller;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.MissingLeader;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.ControllerResult;
import dev.millrace.metadata.controller.UncleanRecoveryElection.Outcome;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds leaders for partitions whose ISR is empty: queries the live replicas' logs, and has {@link
 * UncleanRecoveryElection} choose among them.
 */
final class UncleanRecovery {
  private static final Logger LOG = LoggerFactory.getLogger(UncleanRecovery.class);

  /**
   * A replica rejects the query until its metadata has caught up with the controller's, which takes
   * a moment.
   */
  private static final long RETRY_MS = 100;

  private static final long OPERATOR_TIMEOUT_MS = 3000;

  /** A partition that waits is looked at, and logged, again after this long. */
  private static final long REMINDER_MS = 60_000;

  private record Waiting(int partitionEpoch, List<NodeRegistration> live, long timeMs) {}

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final ControllerQueue queue;
  private final MetadataView view;
  private final Set<PartitionId> inProgress = new HashSet<>();
  private final Map<PartitionId, Waiting> waiting = new HashMap<>();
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
    waiting.values().removeIf(since -> loop.monotonicMs() - since.timeMs() > REMINDER_MS);
    metadata.forEachPartition(
        (id, state) -> {
          if (UncleanRecoveryElection.canCompare(id, state, metadata)
              && !isStillWaiting(id, state, metadata)
              && inProgress.add(id)) {
            compare(id, state);
          }
        });
  }

  /** An operator gives up on the records that no live replica has. */
  Future<ControllerResult<PartitionState>> electUncleanly(PartitionId id) {
    return electUncleanly(id, loop.monotonicMs() + OPERATOR_TIMEOUT_MS);
  }

  private Future<ControllerResult<PartitionState>> electUncleanly(PartitionId id, long deadlineMs) {
    return queue
        .submit(delta -> LeaderElection.requireLeaderless(delta, id))
        .map(ControllerResult::value)
        .compose(state -> queryLogs(id, state).compose(logs -> force(id, state, logs)))
        .recover(
            failure -> {
              if (BrokerException.of(failure).code() != ErrorCode.LEADER_NOT_AVAILABLE
                  || loop.monotonicMs() >= deadlineMs) {
                return Future.failedFuture(failure);
              }
              return Future.<Void>future(paused -> loop.after(RETRY_MS, paused::complete))
                  .compose(unused -> electUncleanly(id, deadlineMs));
            });
  }

  private Future<ControllerResult<PartitionState>> force(
      PartitionId id, PartitionState asked, Map<Integer, ReplicaLogInfo> logs) {
    return queue.submit(
        delta -> {
          LeaderElection.requireLeaderless(delta, id);
          if (UncleanRecoveryElection.electUncleanly(delta, id, asked.leaderEpoch(), logs)
              != Outcome.ELECTED) {
            throw new BrokerException(
                ErrorCode.LEADER_NOT_AVAILABLE,
                "Of the live replicas, only those on nodes %s have described their logs; try again, or stop the others"
                    .formatted(logs.keySet()));
          }
          return delta.partitionState(id);
        });
  }

  private void compare(PartitionId id, PartitionState asked) {
    List<NodeRegistration> live = liveRegistrations(asked, view.current());
    queryLogs(id, asked)
        .compose(
            logs ->
                queue.submit(
                    delta -> UncleanRecoveryElection.elect(delta, id, asked.leaderEpoch(), logs)))
        .onComplete(
            (result, failure) -> {
              inProgress.remove(id);
              if (failure != null || result.value() == Outcome.OUTDATED) {
                retrySoon();
              } else {
                onOutcome(id, result.value(), live);
              }
            });
  }

  private void onOutcome(PartitionId id, Outcome outcome, List<NodeRegistration> live) {
    Metadata metadata = view.current();
    Topic topic = metadata.find(id.topicId());
    if (topic == null || outcome == Outcome.ELECTED) {
      return;
    }
    int partitionEpoch = topic.partitions().get(id.index()).partitionEpoch();
    waiting.put(id, new Waiting(partitionEpoch, live, loop.monotonicMs()));
    if (outcome == Outcome.AWAITS_OPERATOR) {
      LOG.error("{}", MissingLeader.describe(topic, id.index(), metadata));
    }
  }

  /** Whether the logs have been compared, and nothing has happened since that could help. */
  private boolean isStillWaiting(PartitionId id, PartitionState state, Metadata metadata) {
    Waiting since = waiting.get(id);
    return since != null
        && since.partitionEpoch() == state.partitionEpoch()
        && since.live().equals(liveRegistrations(state, metadata));
  }

  /** Leaves out the live replicas that do not respond. */
  private Future<Map<Integer, ReplicaLogInfo>> queryLogs(PartitionId id, PartitionState state) {
    Map<Integer, ReplicaLogInfo> logs = new TreeMap<>();
    var query = new ReplicaLogInfo.Query(id, state.leaderEpoch());
    List<Future<ReplicaLogInfo>> responses =
        liveRegistrations(state, view.current()).stream()
            .map(
                live ->
                    rpc.call(live.node().ownerOf(id), query)
                        .map(
                            log -> {
                              logs.put(live.id(), log);
                              return log;
                            }))
            .toList();
    return Future.join(responses).transform(unused -> Future.succeededFuture(logs));
  }

  private static List<NodeRegistration> liveRegistrations(PartitionState state, Metadata metadata) {
    return metadata.registrations().stream()
        .filter(node -> !node.fenced() && state.replicas().contains(node.id()))
        .toList();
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
