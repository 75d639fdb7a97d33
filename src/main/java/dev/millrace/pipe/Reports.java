package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.PipeReport;
import dev.millrace.broker.PipeReport.Counts;
import dev.millrace.broker.PipeReport.State;
import dev.millrace.broker.PipeReport.Trouble;
import dev.millrace.broker.Pipes;
import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Request;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Status;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.run.Seat;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells how pipes are doing, from what each node says and what their groups hold. */
final class Reports {
  /** Answered with that node's pipes, by name. */
  record AskNode() implements Request<Map<String, Standing>> {}

  record Standing(String id, State state, Counts counts, @Nullable Trouble lastError) {}

  private final Broker broker;
  private final Courier courier;
  private final MetadataView view;
  private final Roster roster;

  Reports(Broker broker, Courier courier, MetadataView view, Roster roster) {
    this.broker = broker;
    this.courier = courier;
    this.view = view;
    this.roster = roster;
  }

  /** What cannot be reached is left out: a report is wanted most when something is down. */
  Future<List<PipeReport>> of(List<LocalPipe> pipes) {
    if (pipes.isEmpty()) {
      return Future.succeededFuture(List.of());
    }
    List<Future<Map<String, Standing>>> nodes = new ArrayList<>();
    nodes.add(Future.succeededFuture(roster.standings()));
    view.current().members().stream()
        .filter(member -> !member.fenced() && member.id() != broker.node())
        .forEach(
            member ->
                nodes.add(
                    courier
                        .ask(new Address(member.id(), Pipes.VERTICLE), new AskNode())
                        .otherwise(Map.of())));
    Future<List<Map<String, Standing>>> answers = all(nodes);
    return all(
        pipes.stream()
            .map(
                pipe ->
                    partitionsOf(pipe.definition())
                        .compose(partitions -> answers.map(said -> report(pipe, said, partitions))))
            .toList());
  }

  private static PipeReport report(
      LocalPipe pipe, List<Map<String, Standing>> nodes, List<PipeReport.Partition> partitions) {
    Definition definition = pipe.definition();
    List<Standing> standings =
        nodes.stream()
            .flatMap(node -> Stream.ofNullable(node.get(definition.name())))
            .filter(standing -> standing.id().equals(definition.id()))
            .toList();
    return new PipeReport(
        definition.name(),
        definition.isFromFile() ? null : pipe.owner().name(),
        pipe.isPaused()
            ? State.PAUSED
            : standings.stream()
                .map(Standing::state)
                .max(Comparator.naturalOrder())
                .orElse(State.STARTING),
        definition.from().label(),
        definition.to().label(),
        definition.written(),
        definition.group(),
        standings.stream().map(Standing::counts).reduce(Counts.NONE, Counts::plus),
        standings.stream()
            .flatMap(standing -> Stream.ofNullable(standing.lastError()))
            .max(Comparator.comparingLong(Trouble::timeMs))
            .orElse(null),
        partitions);
  }

  private Future<List<PipeReport.Partition>> partitionsOf(Definition pipe) {
    Topic topic =
        pipe.from() instanceof Definition.TopicEnd from ? view.current().find(from.topic()) : null;
    if (topic == null) {
      return Future.succeededFuture(List.of());
    }
    Future<GroupDescription> group = broker.groups().describe(Principal.NODE, pipe.group());
    List<Future<Status>> logs =
        IntStream.range(0, topic.partitions().size())
            .mapToObj(index -> broker.reads().status(Principal.NODE, topic.partition(index)))
            .toList();
    return Future.join(group, Future.join(logs))
        .transform(
            unused -> {
              boolean isKnown =
                  group.succeeded()
                      || Refusal.of(group.cause()).code() == ErrorCode.GROUP_ID_NOT_FOUND;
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
      PartitionId id, @Nullable GroupDescription group, Status log) {
    long committed = group == null ? 0 : group.committed().getOrDefault(id, 0L);
    Integer node = null;
    for (MemberDescription member :
        group == null ? List.<MemberDescription>of() : group.members()) {
      if (member.partitions().contains(id)) {
        node = Seat.nodeOf(member.name());
      }
    }
    return new PipeReport.Partition(
        id.index(),
        node,
        Math.max(committed, log.bounds().startOffset()),
        log.bounds().lastStableOffset());
  }

  static <T> Future<List<T>> all(List<Future<T>> futures) {
    return Future.all(futures).map(unused -> futures.stream().map(Future::result).toList());
  }
}
