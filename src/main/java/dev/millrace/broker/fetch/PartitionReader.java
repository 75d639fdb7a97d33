package dev.millrace.broker.fetch;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.rpc.LeaderRpc;
import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Request;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.ActiveProducer;
import dev.millrace.partition.api.PartitionRequest.DeleteRecords;
import dev.millrace.partition.api.PartitionRequest.DescribeDisk;
import dev.millrace.partition.api.PartitionRequest.DescribeLeader;
import dev.millrace.partition.api.PartitionRequest.DescribeLogSize;
import dev.millrace.partition.api.PartitionRequest.DescribeProducers;
import dev.millrace.partition.api.PartitionRequest.DescribeTopicSizes;
import dev.millrace.partition.api.PartitionRequest.DiskUsage;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.partition.api.PartitionRequest.WatchId;
import dev.millrace.partition.api.ReadableRange;
import dev.millrace.partition.api.RetentionPreview;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Authorizes reads of partitions and queries about them, and sends each to the partition's owner.
 */
public final class PartitionReader {
  private final Loop loop;
  private final RpcEndpoint rpc;
  private final PartitionOwners owners;
  private final Authorizer authorizer;
  private final MetadataView view;
  private long nextWatchId;

  public PartitionReader(
      Loop loop,
      RpcEndpoint rpc,
      PartitionOwners owners,
      MetadataView view,
      Authorizer authorizer) {
    this.view = view;
    this.authorizer = authorizer;
    this.loop = loop;
    this.rpc = rpc;
    this.owners = owners;
  }

  /** Reads from many partitions under one limit, and waits for records if there are too few. */
  public DelayedFetch fetch(
      Principal principal, List<PartitionFetch> partitions, FetchLimits limits) {
    DelayedFetch fetch = newFetch(partitions, limits);
    if (authorizer.isEnabled()) {
      fetch.setAccessCheck(partition -> requireUnfilteredRead(principal, partition));
    }
    fetch.start();
    return fetch;
  }

  /** Waits as a fetch of committed records does, and reads nothing. */
  public DelayedFetch watchCommitted(
      Principal principal, List<PartitionFetch> partitions, long maxWaitMs) {
    partitions.forEach(each -> requireUnfilteredRead(principal, each.position().partition()));
    DelayedFetch watch = newFetch(partitions, new FetchLimits(0, 1, maxWaitMs, true));
    watch.startWithoutReading();
    return watch;
  }

  /** Reads what one partition has now. The caller releases the payload. */
  public Future<ReadResult> read(Principal principal, Read request) {
    return Futures.attempt(
        () -> {
          requireUnfilteredRead(principal, request.partition());
          return call(request.partition(), request);
        });
  }

  public Future<OffsetResult> findOffset(Principal principal, ListOffset request) {
    return call(principal, Operation.DESCRIBE, request.partition(), request);
  }

  public Future<OffsetResult> findEpochEnd(Principal principal, OffsetForLeaderEpoch request) {
    return call(principal, Operation.DESCRIBE, request.partition(), request);
  }

  public Future<LeaderStatus> status(Principal principal, PartitionId partition) {
    return call(principal, Operation.DESCRIBE, partition, new DescribeLeader(partition));
  }

  /** As {@link #status}, but like the next two it does not wait for a leader that is silent. */
  public Future<LeaderStatus> statusForReport(Principal principal, PartitionId partition) {
    return callForReport(principal, partition, new DescribeLeader(partition));
  }

  public Future<ReadableRange> readableRange(Principal principal, PartitionId partition) {
    return callForReport(principal, partition, new ReadableRange.Query(partition));
  }

  public Future<RetentionPreview> previewRetention(
      Principal principal, PartitionId partition, TopicSettings settings) {
    return callForReport(
        principal, partition, new RetentionPreview.Query(partition, settings.overrides()));
  }

  /** The bytes in this node's replica. */
  public Future<Long> replicaBytes(Principal principal, PartitionId partition) {
    return callForNode(principal, owners.localOwnerOf(partition), new DescribeLogSize(partition));
  }

  /** The bytes in this node's replicas, by topic id. */
  public Future<Map<UUID, Long>> topicSizes(Principal principal) {
    List<Future<Map<UUID, Long>>> parts =
        owners.local().stream()
            .map(owner -> callForNode(principal, owner, new DescribeTopicSizes()))
            .toList();
    return Future.all(parts)
        .map(
            unused ->
                parts.stream()
                    .flatMap(part -> part.result().entrySet().stream())
                    .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Long::sum)));
  }

  /** The room on this node's disk. */
  public Future<DiskUsage> diskUsage(Principal principal) {
    return callForNode(principal, owners.local().get(0), new DescribeDisk());
  }

  public Future<List<ActiveProducer>> producers(Principal principal, PartitionId partition) {
    return call(principal, Operation.READ, partition, new DescribeProducers(partition));
  }

  /**
   * Advances the log start offset to {@code beforeOffset}, or to the high watermark if that is
   * null.
   */
  public Future<Long> deleteRecords(
      Principal principal, Topic topic, int index, @Nullable Long beforeOffset) {
    Resource resource = Resource.topic(topic.name());
    AuditEvent attempt =
        AuditEvent.of(principal, "records.delete", resource.auditName()).with("partition", index);
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.DELETE, resource, attempt);
          return authorizer
              .audit()
              .change(
                  attempt,
                  () -> trim(topic, index, beforeOffset),
                  start -> attempt.with("start", start));
        });
  }

  private Future<Long> trim(Topic topic, int index, @Nullable Long beforeOffset) {
    if (topic.isInternal()) {
      throw TopicManager.readOnlyError(topic);
    }
    PartitionId partition = topic.partition(index);
    return call(partition, new DeleteRecords(partition, beforeOffset));
  }

  private DelayedFetch newFetch(List<PartitionFetch> partitions, FetchLimits limits) {
    return new DelayedFetch(
        loop, rpc, owners, () -> new WatchId(rpc.address(), nextWatchId++), partitions, limits);
  }

  /** Records leave here unfiltered, so a token with filters gets them only by a subscription. */
  private void requireUnfilteredRead(Principal principal, PartitionId partition) {
    authorizer.require(principal, Operation.READ, partition.topicId());
    if (principal.scope() != null) {
      throw authorizer.refusal(
          principal,
          Operation.READ,
          Resource.topic(
              authorizer.metadata(Principal.NODE, Operation.READ).nameOrId(partition.topicId())),
          new BrokerException(
              ErrorCode.TOPIC_AUTHORIZATION_FAILED,
              "This token has filters, which this call cannot apply"));
    }
  }

  private <R> Future<R> callForReport(
      Principal principal, PartitionId partition, Request<R> request) {
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.DESCRIBE, partition.topicId());
          int leader = owners.of(partition).node();
          if (view.health().silent().contains(leader)) {
            throw new BrokerException(
                ErrorCode.NOT_LEADER_OR_FOLLOWER,
                "The leader, node " + leader + ", does not answer");
          }
          return call(partition, request);
        });
  }

  private <R> Future<R> callForNode(Principal principal, Address owner, Request<R> request) {
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.DESCRIBE, Resource.CLUSTER);
          return rpc.call(owner, request);
        });
  }

  private <R> Future<R> call(
      Principal principal, Operation operation, PartitionId partition, Request<R> request) {
    return Futures.attempt(
        () -> {
          authorizer.require(principal, operation, partition.topicId());
          return call(partition, request);
        });
  }

  private <R> Future<R> call(PartitionId partition, Request<R> request) {
    return LeaderRpc.call(rpc, owners.of(partition), request);
  }
}
