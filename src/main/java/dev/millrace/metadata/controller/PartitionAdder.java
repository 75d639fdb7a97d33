package dev.millrace.metadata.controller;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionEnd;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PlacedWrites;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.ControllerResult;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Adds partitions to a topic, and records where the others ended:
 *
 * <ol>
 *   <li>It marks the topic, which makes every node's new {@link PlacedWrites} wait.
 *   <li>It waits for those that are under way.
 *   <li>It asks each leader for its end, and waits until that is committed.
 *   <li>One entry stores the ends, adds the partitions and removes the mark.
 * </ol>
 *
 * <p>So all that was acknowledged before the request lies below the ends, and nothing that is
 * placed among the new partitions does. A mark that a failed attempt or an earlier controller has
 * left is removed.
 */
final class PartitionAdder {
  private static final long TIMEOUT_MS = 3000;
  private static final long RETRY_MS = 10;

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final ControllerQueue queue;
  private final MetadataView view;
  private final TopicControl topics;

  /** Each topic's newest request. It waits for the one before. */
  private final Map<UUID, Future<?>> running = new HashMap<>();

  PartitionAdder(
      Loop loop, RpcEndpoint rpc, ControllerQueue queue, MetadataView view, TopicControl topics) {
    this.loop = loop;
    this.rpc = rpc;
    this.queue = queue;
    this.view = view;
    this.topics = topics;
  }

  Future<ControllerResult<Topic>> add(AddPartitions request) {
    UUID topicId = request.topicId();
    var attempt = new Attempt(request, loop.monotonicMs() + TIMEOUT_MS);
    Future<ControllerResult<Topic>> result =
        running.getOrDefault(topicId, Future.succeededFuture()).transform(unused -> attempt.run());
    running.put(topicId, result);
    return result.andThen(
        outcome -> {
          if (running.remove(topicId, result) && outcome.failed()) {
            queue.submit(this::removeAbandonedMarks);
          }
        });
  }

  /** Returns whether there were any. */
  boolean removeAbandonedMarks(MetadataDelta delta) {
    List<Topic> abandoned =
        delta.withStalePartitionStates().topics().stream()
            .filter(topic -> topic.isIncreasing() && !running.containsKey(topic.id()))
            .toList();
    abandoned.forEach(topic -> delta.apply(MetadataChange.IncreaseMarked.none(topic.id())));
    return !abandoned.isEmpty();
  }

  private final class Attempt {
    private final AddPartitions request;
    private final UUID topicId;
    private final long deadlineMs;

    Attempt(AddPartitions request, long deadlineMs) {
      this.request = request;
      this.deadlineMs = deadlineMs;
      topicId = request.topicId();
    }

    /** Checks all that it can first, so that a request that is refused holds up no write. */
    Future<ControllerResult<Topic>> run() {
      return check(List.of())
          .compose(unused -> committedEnds())
          .compose(this::check)
          .compose(checked -> request.dryRun() ? Future.succeededFuture(checked) : increase());
    }

    private Future<ControllerResult<Topic>> check(List<PartitionEnd> ends) {
      return queue.submit(
          delta -> topics.addPartitions(delta, request.asDryRun(), ends, loop.nowMs()));
    }

    private Future<ControllerResult<Topic>> increase() {
      return queue
          .submit(this::mark)
          .map(ControllerResult::value)
          .compose(
              begunAt ->
                  placedWritesFinished(begunAt)
                      .compose(unused -> committedEnds())
                      .compose(ends -> queue.submit(delta -> store(delta, begunAt, ends))));
    }

    private long mark(MetadataDelta delta) {
      // Checked again, since applying a change to a deleted topic would fail half way.
      delta.withStalePartitionStates().require(topicId);
      delta.apply(new MetadataChange.IncreaseMarked(topicId, delta.version()));
      return delta.version();
    }

    private Topic store(MetadataDelta delta, long begunAt, List<PartitionEnd> ends) {
      if (delta.withStalePartitionStates().require(topicId).increaseBegunAt() != begunAt) {
        throw new BrokerException(ErrorCode.NOT_CONTROLLER, "Another controller has come between");
      }
      topics.addPartitions(delta, request, ends, loop.nowMs());
      delta.apply(MetadataChange.IncreaseMarked.none(topicId));
      return delta.metadata().require(topicId);
    }

    private Future<?> placedWritesFinished(long begunAt) {
      var query = new PlacedWrites.Query(topicId, begunAt);
      List<Future<Boolean>> nodes = new ArrayList<>();
      for (int node : view.current().upNodes()) {
        Supplier<Future<Boolean>> ask =
            () ->
                view.current().isUp(node)
                    ? rpc.call(Controller.addressOn(node), query)
                    : Future.succeededFuture(true);
        nodes.add(
            poll(ask, isFinished -> isFinished, "node " + node + " has not finished its writes"));
      }
      return Future.all(nodes);
    }

    private Future<List<PartitionEnd>> committedEnds() {
      Topic topic = view.current().require(topicId);
      List<Future<PartitionEnd>> ends =
          IntStream.range(0, topic.partitions().size())
              .mapToObj(index -> committedEnd(topic.partition(index)))
              .toList();
      return Future.all(ends).map(unused -> ends.stream().map(Future::result).toList());
    }

    /** An end that is not committed yet could be cut back by the next leader. */
    private Future<PartitionEnd> committedEnd(PartitionId id) {
      String partition = "partition " + id.index();
      return poll(() -> askLeader(id), any -> true, partition + " has no leader that answers")
          .compose(
              end ->
                  end.highWatermark() == end.endOffset()
                      ? Future.succeededFuture(end)
                      : poll(
                              () -> askLeader(id),
                              now ->
                                  now.leaderEpoch() != end.leaderEpoch()
                                      || now.highWatermark() >= end.endOffset(),
                              partition + " has records that too few replicas hold")
                          .compose(
                              now ->
                                  now.leaderEpoch() == end.leaderEpoch()
                                      ? Future.succeededFuture(end)
                                      : committedEnd(id)));
    }

    private Future<PartitionEnd> askLeader(PartitionId id) {
      Metadata metadata = view.current();
      Topic topic = metadata.find(topicId);
      PartitionState state = topic == null ? null : topic.partitions().get(id.index());
      NodeRegistration leader = state == null ? null : metadata.registration(state.leader());
      return state == null || leader == null
          ? Future.failedFuture("There is no leader")
          : rpc.call(leader.node().ownerOf(id), new PartitionEnd.Query(id, state.leaderEpoch()));
    }

    /** Asks until the answer will do. At the deadline it fails with the obstacle. */
    private <R> Future<R> poll(Supplier<Future<R>> ask, Predicate<R> willDo, String obstacle) {
      Promise<R> answer = Promise.promise();
      long timer =
          loop.after(
              Math.max(RETRY_MS, deadlineMs - loop.monotonicMs()),
              () ->
                  answer.tryFail(
                      new BrokerException(
                          ErrorCode.REQUEST_TIMED_OUT,
                          "No partitions were added, because " + obstacle + "; try again")));
      pollInto(answer, ask, willDo);
      return answer.future().andThen(unused -> loop.cancel(timer));
    }

    private <R> void pollInto(Promise<R> answer, Supplier<Future<R>> ask, Predicate<R> willDo) {
      ask.get()
          .onComplete(
              outcome -> {
                if (outcome.succeeded() && willDo.test(outcome.result())) {
                  answer.tryComplete(outcome.result());
                } else if (view.current().find(topicId) == null) {
                  answer.tryFail(
                      new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "The topic was deleted"));
                } else if (!answer.future().isComplete()) {
                  loop.after(RETRY_MS, () -> pollInto(answer, ask, willDo));
                }
              });
    }
  }
}
