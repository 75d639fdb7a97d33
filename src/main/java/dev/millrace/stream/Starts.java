package dev.millrace.stream;

import dev.millrace.broker.Backoff;
import dev.millrace.broker.Broker;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Bounds;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Found;
import dev.millrace.partition.PartitionRequest.Landmark;
import dev.millrace.partition.PartitionRequest.Status;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;

/** Turns a {@link From} into offsets. */
final class Starts {
  private final Broker broker;
  private final History history;
  private final SharedLooks shared = new SharedLooks();

  Starts(Broker broker, History history) {
    this.history = history;
    this.broker = broker;
  }

  /** A search by time or count may read records, so only one user's readers can share it. */
  Future<Look> lookAtAll(Principal who, Topic topic, From from) {
    boolean isAlikeForAll =
        !(from instanceof From.Time || from instanceof From.Last)
            && broker.authorizer().may(who, Operation.DESCRIBE, Resource.topic(topic.name()));
    Principal asker = isAlikeForAll ? Principal.NODE : who;
    int partitions = topic.partitions().size();
    return shared.next(
        asker,
        topic.id(),
        partitions,
        from,
        () ->
            resolve(asker, topic, IntStream.range(0, partitions).boxed().toList(), from)
                .map(Look::new));
  }

  /** A leader that was replaced without its knowledge reports an end that others have read past. */
  Future<Start> resolve(Principal who, Topic topic, Collection<Integer> partitions, From from) {
    return look(who, topic, partitions, from)
        .recover(
            failure ->
                failure instanceof Refusal refusal
                        && refusal.code() == ErrorCode.OFFSET_OUT_OF_RANGE
                    ? broker
                        .topics()
                        .catchUp()
                        .compose(unused -> look(who, topic, partitions, from))
                    : Future.failedFuture(failure));
  }

  private Future<Start> look(
      Principal who, Topic topic, Collection<Integer> partitions, From from) {
    var start = new Start(new TreeMap<>(), new TreeMap<>(), from instanceof From.Snapshot);
    From place = from instanceof From.Snapshot snapshot ? snapshot.since() : from;
    return Future.succeededFuture()
        .compose(
            unused -> {
              if (place instanceof From.Offsets given) {
                requireSameTopic(topic, given);
              }
              List<Future<?>> steps =
                  partitions.stream()
                      .<Future<?>>map(
                          index -> resolve(who, new PartitionId(topic.id(), index), place, start))
                      .toList();
              return Future.all(steps).map(start);
            });
  }

  private Future<Long> resolve(Principal who, PartitionId partition, From from, Start start) {
    return Backoff.retry(
            broker.loop(),
            () ->
                broker
                    .reads()
                    .status(who, partition)
                    .onSuccess(
                        status ->
                            start.ends().put(partition.index(), status.bounds().lastStableOffset()))
                    .compose(status -> offsetIn(who, partition, status, from)))
        .andThen(
            found -> {
              if (found.succeeded()) {
                start.offsets().put(partition.index(), found.result());
              }
            });
  }

  private Future<Long> offsetIn(Principal who, PartitionId partition, Status status, From from) {
    Bounds bounds = status.bounds();
    long end = bounds.lastStableOffset();
    var seeker = new Seeker(history, who, new Edition(partition, status.edition()));
    if (from instanceof From.Time time) {
      var request =
          new FindOffset(
              partition, PartitionRequest.ANY_EPOCH, Landmark.TIME, time.epochMs(), true);
      return broker
          .reads()
          .findOffset(who, request)
          .map(found -> found instanceof Found.At at ? Math.min(at.offset(), end) : end)
          .compose(
              offset ->
                  offset >= status.gaplessFrom()
                      ? Future.succeededFuture(offset)
                      : seeker.first(offset, end, record -> record.timestamp() >= time.epochMs()));
    }
    long offset = from instanceof From.Latest ? end : bounds.startOffset();
    if (from instanceof From.Last last) {
      offset = Math.max(offset, end - last.count());
      if (offset < Math.min(end, status.gaplessFrom())) {
        return seeker.last(last.count(), bounds.startOffset(), end);
      }
    } else if (from instanceof From.Offsets given) {
      offset = given.offsets().getOrDefault(partition.index(), offset);
    }
    if (offset > bounds.highWatermark()) {
      throw new Refusal(
          ErrorCode.OFFSET_OUT_OF_RANGE,
          "Offset %d is past the end of partition %d, which is %d"
              .formatted(offset, partition.index(), bounds.highWatermark()));
    }
    return Future.succeededFuture(offset);
  }

  private static void requireSameTopic(Topic topic, From.Offsets given) {
    UUID topicId = given.topicId();
    if (topicId != null && !topicId.equals(topic.id())) {
      throw new Refusal(
          ErrorCode.UNKNOWN_TOPIC_ID,
          "These offsets are not of the topic that is now named %s: it was deleted and made anew"
              .formatted(topic.name()));
    }
    for (int partition : given.offsets().keySet()) {
      if (!topic.has(partition)) {
        throw new Refusal(
            ErrorCode.INVALID_REQUEST, "Topic " + topic.name() + " has no partition " + partition);
      }
    }
  }
}
