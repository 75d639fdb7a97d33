package dev.millrace.broker.group;

import dev.millrace.bus.Loop;
import dev.millrace.bus.Request;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.group.GroupService;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Finds each group's coordinator in this node's metadata, and knows when that may be out of date.
 * It authorizes nothing.
 */
final class GroupRouter {
  /**
   * Longer than a controller election mostly takes, and over before the other nodes fence this one.
   */
  private static final long WITHOUT_CONTROLLER_MS = 750;

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final Set<Runnable> listeners = new LinkedHashSet<>();
  private OptionalLong isolationTimer = OptionalLong.empty();
  private boolean isIsolated;

  GroupRouter(Loop loop, RpcEndpoint rpc, MetadataView view) {
    this.loop = loop;
    this.rpc = rpc;
    this.view = view;
    view.watch(loop, this::onMetadataChange);
  }

  /** Sends the request to its group's coordinator. */
  <R> Future<R> call(GroupRequest<R> request) {
    return callOn(coordinatorOf(request.groupId()).orElse(PartitionState.NO_LEADER), request);
  }

  <R> Future<R> callOn(int node, Request<R> request) {
    return node == PartitionState.NO_LEADER
        ? Future.failedFuture(
            new BrokerException(
                ErrorCode.COORDINATOR_NOT_AVAILABLE, "A coordinator is being elected"))
        : rpc.call(GroupService.addressOn(node), request);
  }

  OptionalInt coordinatorOf(String groupId) {
    PartitionState partitionState = statePartitionOf(groupId);
    return partitionState == null || !partitionState.hasLeader()
        ? OptionalInt.empty()
        : OptionalInt.of(partitionState.leader());
  }

  /** Includes {@code NO_LEADER} while any coordinator is being elected. */
  List<Integer> coordinators() {
    Topic topic = view.current().find(Topic.GROUPS);
    return topic == null
        ? List.of()
        : topic.partitions().stream().map(PartitionState::leader).distinct().toList();
  }

  /** Changes whenever the group gets a new coordinator, which knows none of its web members. */
  int coordinatorEpochOf(String groupId) {
    PartitionState partitionState = statePartitionOf(groupId);
    return partitionState == null ? 0 : partitionState.leaderEpoch();
  }

  /** Whether any group may have a new coordinator that this node does not know of. */
  boolean isIsolated() {
    return isIsolated;
  }

  boolean knowsTopic(UUID topicId) {
    return view.current().find(topicId) != null;
  }

  /** The listener runs after every change to the metadata, and when this node becomes isolated. */
  void addListener(Runnable listener) {
    listeners.add(listener);
  }

  void removeListener(Runnable listener) {
    listeners.remove(listener);
  }

  private void onMetadataChange() {
    if (view.controller().isPresent()) {
      isolationTimer.ifPresent(loop::cancel);
      isolationTimer = OptionalLong.empty();
      isIsolated = false;
    } else if (isolationTimer.isEmpty()) {
      isolationTimer = OptionalLong.of(loop.after(WITHOUT_CONTROLLER_MS, this::markIsolated));
    }
    List.copyOf(listeners).forEach(Runnable::run);
  }

  private void markIsolated() {
    isIsolated = true;
    onMetadataChange();
  }

  private @Nullable PartitionState statePartitionOf(String groupId) {
    Topic topic = view.current().find(Topic.GROUPS);
    return topic == null ? null : topic.partitions().get(GroupRequest.partitionOf(groupId));
  }
}
