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
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.WireId;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.TaskMembership;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds pipes' reports from each node's status and from their groups' offsets. */
final class PipeReporter {
  /** The response has the status of that node's pipes, by name. */
  @WireId(505)
  record NodeStatusRequest() implements Request<Map<String, PipeNodeStatus>> {}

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
   * Unreachable nodes and partitions are left out: a report is wanted most when something is down.
   */
  Future<List<PipeReport>> report(List<LocalPipe> pipes) {
    if (pipes.isEmpty()) {
      return Future.succeededFuture(List.of());
    }
    List<Future<Map<String, PipeNodeStatus>>> nodes = new ArrayList<>();
    nodes.add(Future.succeededFuture(pipeManager.nodeStatuses()));
    view.current().registrations().stream()
        .filter(node -> !node.fenced() && node.id() != broker.node())
        .forEach(
            node ->
                nodes.add(
                    rpc.call(new Address(node.id(), PipeClient.VERTICLE), new NodeStatusRequest())
                        .otherwise(Map.of())));
    Future<List<Map<String, PipeNodeStatus>>> responses = all(nodes);
    return all(
        pipes.stream()
            .map(
                pipe ->
                    partitionsOf(pipe.definition())
                        .compose(
                            partitions ->
                                responses.map(byNode -> buildReport(pipe, byNode, partitions))))
            .toList());
  }

  private static PipeReport buildReport(
      LocalPipe pipe,
      List<Map<String, PipeNodeStatus>> nodes,
      List<PipeReport.Partition> partitions) {
    PipeDefinition definition = pipe.definition();
    List<PipeNodeStatus> statuses =
        nodes.stream()
            .flatMap(node -> Stream.ofNullable(node.get(definition.name())))
            .filter(status -> status.id().equals(definition.id()))
            .toList();
    return new PipeReport(
        definition.name(),
        definition.isFromFile() ? null : pipe.owner().name(),
        pipe.isPaused()
            ? State.PAUSED
            : statuses.stream()
                .map(PipeNodeStatus::state)
                .max(Comparator.naturalOrder())
                .orElse(State.STARTING),
        definition.from().label(),
        definition.to().label(),
        definition.written(),
        definition.group(),
        statuses.stream().map(PipeNodeStatus::counts).reduce(Counts.NONE, Counts::plus),
        statuses.stream()
            .flatMap(status -> Stream.ofNullable(status.lastError()))
            .max(Comparator.comparingLong(LastError::timeMs))
            .orElse(null),
        partitions);
  }

  private Future<List<PipeReport.Partition>> partitionsOf(PipeDefinition pipe) {
    Topic topic =
        pipe.from() instanceof PipeDefinition.TopicEnd from
            ? view.current().find(from.topic())
            : null;
    if (topic == null) {
      return Future.succeededFuture(List.of());
    }
    Future<GroupDescription> group = broker.groups().describe(Principal.NODE, pipe.group());
    List<Future<LeaderStatus>> logs =
        IntStream.range(0, topic.partitions().size())
            .mapToObj(index -> broker.reads().status(Principal.NODE, topic.partition(index)))
            .toList();
    return Future.join(group, Future.join(logs))
        .transform(
            unused -> {
              boolean isKnown =
                  group.succeeded()
                      || BrokerException.of(group.cause()).code() == ErrorCode.GROUP_ID_NOT_FOUND;
              return Future.succeededFuture(
                  IntStream.range(0, logs.size())
                      .filter(index -> isKnown && logs.get(index).succeeded())
                      .mapToObj(
                          index ->
                              partition(
                                  topic.partition(index), group.result(), logs.get(index).result()))
                      .toList());
            });
  }

  private static PipeReport.Partition partition(
      PartitionId id, @Nullable GroupDescription group, LeaderStatus log) {
    long committed = group == null ? 0 : group.committed().getOrDefault(id, 0L);
    Integer node = null;
    for (MemberDescription member :
        group == null ? List.<MemberDescription>of() : group.members()) {
      if (member.partitions().contains(id)) {
        node = TaskMembership.nodeOf(member.name());
      }
    }
    return new PipeReport.Partition(
        id.index(),
        node,
        Math.max(committed, log.bounds().logStartOffset()),
        log.bounds().lastStableOffset());
  }

  static <T> Future<List<T>> all(List<Future<T>> futures) {
    return Future.all(futures).map(unused -> futures.stream().map(Future::result).toList());
  }
}
