package dev.millrace.simulation.cluster;

import dev.millrace.bus.Address;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchProgress;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import dev.millrace.partition.api.ReplicaFetchResponse;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult.DivergingEpoch;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult.Records;
import dev.millrace.simulation.cluster.FetchObserver.Fetch;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Bugs in replica fetches. */
public final class PlantedReplicationBugs {
  private record Follower(Address verticle, PartitionId partition) {}

  private PlantedReplicationBugs() {}

  /** Leaders are not told their followers' epochs, and so compare logs by length alone. */
  public static PlantedBug hidingEpochs() {
    return inRequests(
        position ->
            new FollowerPosition(
                position.partition(),
                position.leaderEpoch(),
                position.partitionEpoch(),
                position.logStartOffset(),
                ReplicaFetchRequest.NO_EPOCH,
                position.isStale(),
                position.isIncomplete(),
                position.progress()),
        progress -> progress);
  }

  /** Now and then a follower seems to have more than it has, which lifts the watermark. */
  public static PlantedBug overstatingProgress(SimulatedCluster cluster) {
    return inProgress(
        real ->
            cluster.random.percent(5)
                ? new FetchProgress(
                    real.fetchId(),
                    real.logEndOffset(),
                    real.durableEndOffset() + 10,
                    real.compactedOffset())
                : real);
  }

  /** What a follower has appended counts as durable. */
  public static PlantedBug countingUnsyncedRecords() {
    return inProgress(
        real ->
            new FetchProgress(
                real.fetchId(), real.logEndOffset(), real.logEndOffset(), real.compactedOffset()));
  }

  /**
   * Followers seem to have compacted everything, so tombstones and markers do not wait for them.
   */
  public static PlantedBug overstatingCompaction() {
    return inProgress(
        real ->
            new FetchProgress(
                real.fetchId(), real.logEndOffset(), real.durableEndOffset(), Long.MAX_VALUE));
  }

  /** Some records are lost on their way, and those behind them seem to continue the log. */
  public static PlantedBug hidingLostRecords() {
    Map<Fetch, Long> followerEnds = new HashMap<>();
    return inResults(
        (response, result) -> {
          if (!(result instanceof Records real)) {
            return result;
          }
          var fetch = new Fetch(response.session(), real.fetchId());
          long end = followerEnds.getOrDefault(fetch, real.fromOffset());
          boolean isLost = real.batches().size() == 0 || response.sequence() % 20 == 19;
          followerEnds.put(fetch, isLost ? end : real.nextOffset());
          return isLost
              ? new Records(real.fetchId(), end, end, real.epoch(), MemoryPayload.EMPTY, 0, 0, 0)
              : withBatches(real, end, real.batches());
        });
  }

  /** A follower takes an earlier fetch's order to truncate for a result of its current fetch. */
  public static PlantedBug repeatingTruncations() {
    Map<Fetch, Follower> followers = new HashMap<>();
    Map<Follower, DivergingEpoch> late = new HashMap<>();
    PlantedBug watch =
        PlantedBrokerBugs.inRequests(
            message -> {
              if (message instanceof ReplicaFetchRequest request) {
                for (FollowerPosition position : request.opened()) {
                  followers.put(
                      new Fetch(request.session(), position.progress().fetchId()),
                      new Follower(request.follower(), position.partition()));
                }
              }
              return message;
            });
    PlantedBug repeat =
        inResults(
            (response, result) -> {
              Follower follower = followers.get(new Fetch(response.session(), result.fetchId()));
              if (result instanceof DivergingEpoch diverging) {
                late.put(follower, diverging);
              } else if (response.sequence() % 10 == 9 && late.containsKey(follower)) {
                DivergingEpoch old = late.remove(follower);
                // With the leader's true start, a follower would refuse to drop committed records.
                return new DivergingEpoch(
                    result.fetchId(), old.epoch(), old.endOffset(), Long.MAX_VALUE);
              }
              return result;
            });
    return (to, envelope) -> repeat.alter(to, watch.alter(to, envelope));
  }

  /** In an election, an emptied folder or an old copy passes for a complete log. */
  public static PlantedBug hidingMarks() {
    return PlantedBrokerBugs.inResponses(
        value ->
            value instanceof ReplicaLogInfo real
                ? new ReplicaLogInfo(
                    real.incarnation(),
                    true,
                    real.startOffset(),
                    real.validEndOffset(),
                    real.endOffset(),
                    real.epochs(),
                    ReplicaMark.NONE)
                : value);
  }

  static PlantedBug inResults(BiFunction<ReplicaFetchResponse, FetchResult, FetchResult> change) {
    return PlantedBrokerBugs.inRequests(
        message ->
            message instanceof ReplicaFetchResponse real
                ? new ReplicaFetchResponse(
                    real.leader(),
                    real.session(),
                    real.sequence(),
                    real.results().stream().map(result -> change.apply(real, result)).toList())
                : message);
  }

  static Records withBatches(Records real, long fromOffset, Payload batches) {
    return new Records(
        real.fetchId(),
        fromOffset,
        real.nextOffset(),
        real.epoch(),
        batches,
        real.logStartOffset(),
        real.highWatermark(),
        real.minCompactedOffset());
  }

  private static PlantedBug inProgress(UnaryOperator<FetchProgress> forgery) {
    return inRequests(position -> position.with(forgery.apply(position.progress())), forgery);
  }

  private static PlantedBug inRequests(
      UnaryOperator<FollowerPosition> positions, UnaryOperator<FetchProgress> progress) {
    return PlantedBrokerBugs.inRequests(
        message ->
            message instanceof ReplicaFetchRequest real
                ? new ReplicaFetchRequest(
                    real.follower(),
                    real.incarnation(),
                    real.session(),
                    real.sequence(),
                    real.ended(),
                    real.opened().stream().map(positions).toList(),
                    real.progress().stream().map(progress).toList())
                : message);
  }
}
