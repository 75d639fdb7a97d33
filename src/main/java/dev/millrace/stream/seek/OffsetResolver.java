package dev.millrace.stream.seek;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.security.Resource;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.catchup.PartitionVersion;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;

/** Resolves a {@link StartPosition} to offsets. */
public final class OffsetResolver {
  private final Broker broker;
  private final CatchUpReader catchUp;
  private final OffsetLookupCoalescer coalescer = new OffsetLookupCoalescer();

  public OffsetResolver(Broker broker, CatchUpReader catchUp) {
    this.catchUp = catchUp;
    this.broker = broker;
  }

  /**
   * Resolves all partitions, together with concurrent callers. A search by time or count may read
   * records, so it is shared only among one user's subscribers.
   */
  public Future<SharedStartOffsets> resolveShared(
      Principal principal, Topic topic, StartPosition from) {
    boolean isSameForAllUsers =
        !(from instanceof StartPosition.Time || from instanceof StartPosition.Last)
            && broker
                .authorizer()
                .isAllowed(principal, Operation.DESCRIBE, Resource.topic(topic.name()));
    Principal requester = isSameForAllUsers ? Principal.NODE : principal;
    int partitions = topic.partitions().size();
    return coalescer.submit(
        requester,
        topic.id(),
        partitions,
        from,
        () -> resolveAll(requester, topic, IntStream.range(0, partitions).boxed().toList(), from));
  }

  public Future<StartOffsets> resolve(
      Principal principal, Topic topic, Collection<Integer> partitions, StartPosition from) {
    return resolveAll(principal, topic, partitions, from).map(SharedStartOffsets::start);
  }

  /**
   * A stale leader reports an end that clients have already read past, so an offset out of range is
   * tried again with fresh metadata.
   */
  private Future<SharedStartOffsets> resolveAll(
      Principal principal, Topic topic, Collection<Integer> partitions, StartPosition from) {
    return resolveOnce(principal, topic, partitions, from)
        .recover(
            failure ->
                failure instanceof BrokerException exception
                        && exception.code() == ErrorCode.OFFSET_OUT_OF_RANGE
                    ? broker
                        .topics()
                        .catchUp()
                        .compose(unused -> resolveOnce(principal, topic, partitions, from))
                    : Future.failedFuture(failure));
  }

  private Future<SharedStartOffsets> resolveOnce(
      Principal principal, Topic topic, Collection<Integer> partitions, StartPosition from) {
    var start = new StartOffsets(new TreeMap<>(), new TreeMap<>(), null);
    Map<Integer, LeaderStatus> unstable = new HashMap<>();
    StartPosition position = from instanceof StartPosition.View view ? view.at() : from;
    return Future.succeededFuture()
        .compose(
            unused -> {
              if (position instanceof StartPosition.Offsets given) {
                requireSameTopic(topic, given);
              }
              List<Future<?>> lookups =
                  partitions.stream()
                      .<Future<?>>map(
                          index ->
                              resolve(
                                  principal,
                                  new PartitionId(topic.id(), index),
                                  from,
                                  start,
                                  unstable))
                      .toList();
              return Future.all(lookups)
                  .map(found -> new SharedStartOffsets(withToken(start, from), unstable));
            });
  }

  private static StartOffsets withToken(StartOffsets start, StartPosition from) {
    if (from instanceof StartPosition.Snapshot) {
      Map<Integer, ViewToken.Bounds> bounds = new HashMap<>();
      start
          .offsets()
          .forEach(
              (index, offset) ->
                  bounds.put(
                      index,
                      new ViewToken.Bounds(offset, requireNonNull(start.ends().get(index)))));
      return start.withView(new ViewToken(0, bounds));
    }
    return from instanceof StartPosition.View view ? start.withView(view.token()) : start;
  }

  private Future<Long> resolve(
      Principal principal,
      PartitionId partition,
      StartPosition from,
      StartOffsets start,
      Map<Integer, LeaderStatus> unstable) {
    return Retries.retry(
            broker.loop(),
            () ->
                broker
                    .reads()
                    .status(principal, partition)
                    .onSuccess(
                        status -> {
                          OffsetBounds bounds = status.bounds();
                          start.ends().put(partition.index(), bounds.lastStableOffset());
                          if (status.logEndOffset() > bounds.lastStableOffset()) {
                            unstable.put(partition.index(), status);
                          }
                        })
                    .compose(status -> offsetIn(principal, partition, status, from)))
        .andThen(
            found -> {
              if (found.succeeded()) {
                start.offsets().put(partition.index(), found.result());
              }
            });
  }

  private Future<Long> offsetIn(
      Principal principal, PartitionId partition, LeaderStatus status, StartPosition from) {
    OffsetBounds bounds = status.bounds();
    long end = bounds.lastStableOffset();
    var seeker =
        new RecordSeeker(catchUp, principal, new PartitionVersion(partition, status.logVersion()));
    if (from instanceof StartPosition.View view) {
      // Not checked here: a view that cannot go on from its offsets is reset.
      return Future.succeededFuture(view.at().offsets().getOrDefault(partition.index(), 0L));
    }
    if (from instanceof StartPosition.Time time) {
      var request =
          new ListOffset(
              partition, PartitionRequest.ANY_EPOCH, OffsetKind.TIMESTAMP, time.epochMs(), true);
      return broker
          .reads()
          .findOffset(principal, request)
          .map(found -> found instanceof OffsetResult.Found at ? Math.min(at.offset(), end) : end)
          .compose(
              offset ->
                  offset >= status.gaplessFrom()
                      ? Future.succeededFuture(offset)
                      : seeker.findFirst(
                          offset, end, record -> record.timestamp() >= time.epochMs()));
    }
    long offset = from instanceof StartPosition.Latest ? end : bounds.logStartOffset();
    if (from instanceof StartPosition.Last last) {
      offset = Math.max(offset, end - last.count());
      if (offset < Math.min(end, status.gaplessFrom())) {
        return seeker.findLast(last.count(), bounds.logStartOffset(), end);
      }
    } else if (from instanceof StartPosition.Offsets given) {
      offset = given.offsets().getOrDefault(partition.index(), offset);
    }
    if (offset > bounds.highWatermark()) {
      throw new BrokerException(
          ErrorCode.OFFSET_OUT_OF_RANGE,
          "Offset %d is past the end of partition %d, which is %d"
              .formatted(offset, partition.index(), bounds.highWatermark()));
    }
    return Future.succeededFuture(offset);
  }

  private static void requireSameTopic(Topic topic, StartPosition.Offsets given) {
    UUID topicId = given.topicId();
    if (topicId != null && !topicId.equals(topic.id())) {
      throw new BrokerException(
          ErrorCode.UNKNOWN_TOPIC_ID,
          "These offsets are not of the topic that is now named %s: it was deleted and made anew"
              .formatted(topic.name()));
    }
    given.offsets().keySet().forEach(partition -> requirePartition(topic, partition));
  }

  /** Throws if the topic has no such partition. */
  public static void requirePartition(Topic topic, int partition) {
    if (!topic.has(partition)) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "Topic " + topic.name() + " has no partition " + partition);
    }
  }
}
