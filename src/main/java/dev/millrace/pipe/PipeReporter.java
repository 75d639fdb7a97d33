package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.pipe.PipeClient;
import dev.millrace.broker.pipe.PipeReport;
import dev.millrace.broker.pipe.PipeReport.Counts;
import dev.millrace.broker.pipe.PipeReport.LastError;
import dev.millrace.broker.pipe.PipeReport.State;
import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.WireId;
import dev.millrace.partition.api.ReadableRange;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.PipeStatus;
import dev.millrace.pipe.runtime.StoredCounts;
import dev.millrace.pipe.runtime.TaskMembership;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds pipes' reports from each node's status and from their groups' offsets. */
final class PipeReporter {
  /** The response has the status of that node's pipes, by name. */
  @WireId(535)
  record NodeStatusRequest() implements Request<Map<String, PipeNodeStatus>> {}

  /** The answers of the nodes, and whether those are all that may run pipes. */
  private record NodeStatuses(List<Map<String, PipeNodeStatus>> answers, boolean isComplete) {}

  private final Broker broker;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final PipeManager pipeManager;

  PipeReporter(Broker broker, RpcEndpoint rpc, MetadataView view, PipeManager pipeManager) {
    this.broker = broker;
    this.rpc = rpc;
    this.view = view;
    this.pipeManager = pipeManager;
  }

  /**
   * Says what cannot be known, and does not fail: a report is wanted most when something is down.
   */
  Future<List<PipeReport>> report(List<LocalPipe> pipes) {
    if (pipes.isEmpty()) {
      return Future.succeededFuture(List.of());
    }
    ClusterHealth health = view.health();
    List<Future<Map<String, PipeNodeStatus>>> calls =
        health.metadata().registrations().stream()
            .filter(node -> !node.fenced() || node.id() == broker.node())
            .map(node -> statusesOn(node.id(), health))
            .toList();
    return report(
        pipes,
        Future.join(calls)
            .transform(
                all ->
                    Future.succeededFuture(
                        new NodeStatuses(
                            calls.stream().filter(Future::succeeded).map(Future::result).toList(),
                            all.succeeded() && !health.isStale()))));
  }

  private Future<Map<String, PipeNodeStatus>> statusesOn(int node, ClusterHealth health) {
    if (node == broker.node()) {
      return Future.succeededFuture(pipeManager.nodeStatuses());
    }
    return health.silent().contains(node)
        ? Future.failedFuture("Node " + node + " does not answer")
        : rpc.call(new Address(node, PipeClient.VERTICLE), new NodeStatusRequest());
  }

  Future<List<PipeReport>> reportCoordinated() {
    OptionalInt self = OptionalInt.of(broker.node());
    return report(
        pipeManager.all().stream().filter(pipe -> self.equals(coordinatorOf(pipe))).toList(),
        Future.succeededFuture(new NodeStatuses(List.of(), false)));
  }

  private @Nullable OptionalInt coordinatorOf(LocalPipe pipe) {
    return broker.groups().coordinatorOf(Principal.NODE, pipe.definition().group()).result();
  }

  private Future<List<PipeReport>> report(List<LocalPipe> pipes, Future<NodeStatuses> nodes) {
    return all(pipes.stream().map(pipe -> report(pipe, nodes)).toList());
  }

  private Future<PipeReport> report(LocalPipe pipe, Future<NodeStatuses> nodes) {
    PipeDefinition definition = pipe.definition();
    Future<@Nullable GroupDescription> group = describe(definition.group());
    Future<@Nullable GroupDescription> resendGroup = describe(definition.resendGroup());
    Future<List<PipeReport.Partition>> partitions = partitionsOf(definition, group);
    Future<@Nullable Long> waiting =
        pipe.waitingDeadLetters()
            .count(resendGroup.map(found -> found == null ? Map.of() : found.committed()));
    return Future.join(group, resendGroup, partitions, waiting, nodes)
        .transform(
            unused -> {
              boolean hasGroups = group.succeeded() && resendGroup.succeeded();
              if (hasGroups) {
                pipe.setStoredCounts(storedCounts(group.result(), resendGroup.result()));
              }
              return partitions.map(
                  found -> buildReport(pipe, nodes.result(), hasGroups, found, waiting.result()));
            });
  }

  /** Null if there is no such group. */
  private Future<@Nullable GroupDescription> describe(String group) {
    return broker
        .groupReporter()
        .describe(Principal.NODE, group)
        .recover(
            error ->
                BrokerException.of(error).code() == ErrorCode.GROUP_ID_NOT_FOUND
                    ? Future.succeededFuture()
                    : Future.failedFuture(error));
  }

  private static Map<String, Counts> storedCounts(@Nullable GroupDescription... groups) {
    Map<String, Counts> counts = new HashMap<>();
    for (GroupDescription group : groups) {
      if (group != null) {
        for (CommittedOffset offset : group.offsets()) {
          counts.put(
              PipeStatus.keyOf(group.groupId(), offset.partition()), StoredCounts.of(offset));
        }
      }
    }
    return counts;
  }

  /** A node is ahead of what is stored while it has records in files that have not appeared. */
  private static Counts totalOf(LocalPipe pipe, List<PipeNodeStatus> statuses) {
    Map<String, Counts> counts = new HashMap<>(pipe.storedCounts());
    for (PipeNodeStatus status : statuses) {
      status
          .counts()
          .forEach(
              (key, live) -> {
                if (key.startsWith(pipe.definition().group())) {
                  counts.merge(key, live, Counts::max);
                }
              });
    }
    return counts.values().stream().reduce(Counts.NONE, Counts::plus);
  }

  private PipeReport buildReport(
      LocalPipe pipe,
      NodeStatuses nodes,
      boolean hasGroups,
      List<PipeReport.Partition> partitions,
      @Nullable Long deadLettersWaiting) {
    PipeDefinition definition = pipe.definition();
    List<PipeNodeStatus> statuses =
        nodes.answers().stream()
            .flatMap(node -> Stream.ofNullable(node.get(definition.name())))
            .filter(status -> status.id().equals(definition.id()))
            .toList();
    return new PipeReport(
        definition.name(),
        definition.isFromFile() ? null : pipe.owner().name(),
        !broker.authorizer().isAuthenticated(pipe.owner()),
        pipe.isPaused()
            ? State.PAUSED
            : statuses.stream()
                .map(PipeNodeStatus::state)
                .reduce(
                    nodes.isComplete() && hasGroups ? State.STARTING : State.UNKNOWN,
                    BinaryOperator.maxBy(Comparator.naturalOrder())),
        definition.from().label(),
        definition.to().label(),
        definition.written(),
        definition.group(),
        totalOf(pipe, statuses),
        !hasGroups,
        deadLettersWaiting,
        statuses.stream()
            .flatMap(status -> Stream.ofNullable(status.lastError()))
            .max(Comparator.comparingLong(LastError::timeMs))
            .orElse(null),
        statuses.stream()
            .flatMap(status -> Stream.ofNullable(status.slot()))
            .max(Comparator.comparingLong(PipeReport.Slot::timeMs))
            .orElse(null),
        partitions);
  }

  private Future<List<PipeReport.Partition>> partitionsOf(
      PipeDefinition pipe, Future<@Nullable GroupDescription> group) {
    Topic topic =
        pipe.from() instanceof PipeDefinition.TopicEnd from
            ? view.current().find(from.topic())
            : null;
    if (topic == null) {
      return Future.succeededFuture(List.of());
    }
    return all(
        IntStream.range(0, topic.partitions().size())
            .mapToObj(index -> partitionOf(topic.partition(index), group))
            .toList());
  }

  private Future<PipeReport.Partition> partitionOf(
      PartitionId id, Future<@Nullable GroupDescription> group) {
    Future<ReadableRange> range = broker.reads().readableRange(Principal.NODE, id);
    return Future.join(group, range)
        .otherwiseEmpty()
        .map(
            unused -> {
              Long end = range.succeeded() ? range.result().bounds().lastStableOffset() : null;
              if (group.failed()) {
                return new PipeReport.Partition(id.index(), null, null, end, null);
              }
              GroupDescription found = group.result();
              long offset = found == null ? 0 : found.committed().getOrDefault(id, 0L);
              Integer node = found == null ? null : holderOf(id, found);
              return range.failed()
                  ? new PipeReport.Partition(id.index(), node, offset, null, null)
                  : new PipeReport.Partition(
                      id.index(),
                      node,
                      Math.max(offset, range.result().bounds().logStartOffset()),
                      end,
                      range.result().lagAt(offset));
            });
  }

  private static @Nullable Integer holderOf(PartitionId id, GroupDescription group) {
    for (MemberDescription member : group.members()) {
      if (member.partitions().contains(id)) {
        return TaskMembership.nodeOf(member.name());
      }
    }
    return null;
  }

  static <T> Future<List<T>> all(List<Future<T>> futures) {
    return Future.all(futures).map(unused -> futures.stream().map(Future::result).toList());
  }
}
