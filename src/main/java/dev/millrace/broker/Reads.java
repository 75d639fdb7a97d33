package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Request;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.ActiveProducer;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.DeleteRecords;
import dev.millrace.partition.PartitionRequest.DiskUse;
import dev.millrace.partition.PartitionRequest.FindEpochEnd;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Found;
import dev.millrace.partition.PartitionRequest.Inspect;
import dev.millrace.partition.PartitionRequest.ListProducers;
import dev.millrace.partition.PartitionRequest.MeasureDisk;
import dev.millrace.partition.PartitionRequest.MeasureLog;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.partition.PartitionRequest.Status;
import dev.millrace.partition.PartitionRequest.WatchId;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reading from partitions, and asking about them. */
public final class Reads {
  private final Loop loop;
  private final Courier courier;
  private final Owners owners;
  private final Authorizer authorizer;
  private long watches;

  Reads(Loop loop, Courier courier, Owners owners, Authorizer authorizer) {
    this.authorizer = authorizer;
    this.loop = loop;
    this.courier = courier;
    this.owners = owners;
  }

  /** Reads from many partitions under one limit, and waits for records if there are too few. */
  public Fetch fetch(Principal who, List<Fetch.Want> wants, Fetch.Limits limits) {
    var fetch =
        new Fetch(
            loop, courier, owners, () -> new WatchId(courier.address(), watches++), wants, limits);
    if (authorizer.isOn()) {
      fetch.guardBy(partition -> requireRaw(who, partition));
    }
    fetch.begin();
    return fetch;
  }

  /** Reads what one partition has now. The caller releases the payload. */
  public Future<Chunk> read(Principal who, Read request) {
    return Attempt.of(
        () -> {
          requireRaw(who, request.partition());
          return ask(request.partition(), request);
        });
  }

  public Future<Found> findOffset(Principal who, FindOffset request) {
    return ask(who, Operation.DESCRIBE, request.partition(), request);
  }

  public Future<Found> findEpochEnd(Principal who, FindEpochEnd request) {
    return ask(who, Operation.DESCRIBE, request.partition(), request);
  }

  public Future<Status> status(Principal who, PartitionId partition) {
    return ask(who, Operation.DESCRIBE, partition, new Inspect(partition));
  }

  /** The bytes in this node's replica. */
  public Future<Long> replicaBytes(Principal who, PartitionId partition) {
    return askAboutNode(who, owners.here(partition), new MeasureLog(partition));
  }

  /** The room on this node's disk. */
  public Future<DiskUse> diskUse(Principal who) {
    return askAboutNode(who, owners.local().get(0), new MeasureDisk());
  }

  public Future<List<ActiveProducer>> producers(Principal who, PartitionId partition) {
    return ask(who, Operation.READ, partition, new ListProducers(partition));
  }

  /** Moves the partition's start up to the offset, or to its end if that is null. */
  public Future<Long> deleteRecords(
      Principal who, Topic topic, int index, @Nullable Long beforeOffset) {
    return Attempt.of(
        () -> {
          authorizer.require(who, Operation.DELETE, topic.id());
          Topics.requireWritable(topic);
          PartitionId partition = topic.partition(index);
          return ask(partition, new DeleteRecords(partition, beforeOffset));
        });
  }

  /** Records leave here unfiltered, so a token with filters gets them only by a subscription. */
  private void requireRaw(Principal who, PartitionId partition) {
    authorizer.require(who, Operation.READ, partition.topicId());
    if (who.scope() != null) {
      throw new Refusal(
          ErrorCode.TOPIC_AUTHORIZATION_FAILED,
          "This token has filters, which this call cannot apply");
    }
  }

  private <R> Future<R> askAboutNode(Principal who, Address owner, Request<R> request) {
    return Attempt.of(
        () -> {
          authorizer.require(who, Operation.DESCRIBE, Resource.CLUSTER);
          return courier.ask(owner, request);
        });
  }

  private <R> Future<R> ask(
      Principal who, Operation operation, PartitionId partition, Request<R> request) {
    return Attempt.of(
        () -> {
          authorizer.require(who, operation, partition.topicId());
          return ask(partition, request);
        });
  }

  private <R> Future<R> ask(PartitionId partition, Request<R> request) {
    return Leaders.ask(courier, owners.of(partition), request);
  }
}
