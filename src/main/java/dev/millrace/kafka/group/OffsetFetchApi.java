package dev.millrace.kafka.group;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.TxnOffsetRequest.FetchStableOffsets;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopics;
import org.jspecify.annotations.Nullable;

/** OffsetFetch. The older versions, which name one group, are handled as a batch of one. */
record OffsetFetchApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<OffsetFetchRequestData> {
  private static final int FIRST_WITH_GROUP_ERRORS = 2;
  private static final int FIRST_WITH_BATCHES = 8;
  private static final int FIRST_WITH_TOPIC_IDS = 10;
  private static final long NO_OFFSET = -1;

  @Override
  public Future<OffsetFetchResponseData> handle(
      RequestContext context, OffsetFetchRequestData request) {
    if (context.version() < FIRST_WITH_BATCHES) {
      OffsetFetchRequestGroup requested = asBatched(request);
      return fetch(context, requested, request.requireStable())
          .map(group -> asSingle(context, requested, group));
    }
    List<Future<OffsetFetchResponseGroup>> groups =
        request.groups().stream()
            .distinct()
            .map(group -> fetch(context, group, request.requireStable()))
            .toList();
    return Future.all(groups)
        .map(
            unused ->
                new OffsetFetchResponseData()
                    .setGroups(groups.stream().map(Future::result).toList()));
  }

  private Future<OffsetFetchResponseGroup> fetch(
      RequestContext context, OffsetFetchRequestGroup requested, boolean requireStable) {
    var topics =
        new TopicLookup(coordinator.metadata(context), context.version() >= FIRST_WITH_TOPIC_IDS);
    MemberIdAndEpoch claim =
        coordinator.claim(context, requested.memberId(), null, requested.memberEpoch());
    List<PartitionId> partitions =
        requested.topics() == null ? null : topics.partitionsOf(requested.topics());
    var result = new OffsetFetchResponseGroup().setGroupId(requested.groupId());
    return coordinator
        .sendAsMember(context, new FetchStableOffsets(requested.groupId(), claim, partitions))
        .map(
            stable -> {
              Set<PartitionId> unstable = requireStable ? stable.unstable() : Set.of();
              Map<PartitionId, CommittedOffset> found = new LinkedHashMap<>();
              stable.offsets().forEach(offset -> found.put(offset.partition(), offset));
              var wanted =
                  requested.topics() == null
                      ? topics.requestFor(found.keySet())
                      : requested.topics();
              return result.setTopics(
                  wanted.stream()
                      .map(topic -> topics.responseFor(topic, found, unstable))
                      .toList());
            })
        .otherwise(failure -> result.setErrorCode(KafkaTypes.code(failure)));
  }

  private static OffsetFetchRequestGroup asBatched(OffsetFetchRequestData request) {
    var group = new OffsetFetchRequestGroup().setGroupId(request.groupId());
    return request.topics() == null
        ? group.setTopics(null)
        : group.setTopics(
            request.topics().stream()
                .map(
                    topic ->
                        new OffsetFetchRequestTopics()
                            .setName(topic.name())
                            .setPartitionIndexes(topic.partitionIndexes()))
                .toList());
  }

  private static OffsetFetchResponseData asSingle(
      RequestContext context, OffsetFetchRequestGroup requested, OffsetFetchResponseGroup group) {
    List<OffsetFetchResponseTopics> topics = group.topics();
    if (group.errorCode() != KafkaTypes.NO_ERROR && context.version() < FIRST_WITH_GROUP_ERRORS) {
      topics =
          requested.topics().stream()
              .map(topic -> withoutOffsets(topic, group.errorCode()))
              .toList();
    }
    return new OffsetFetchResponseData()
        .setErrorCode(group.errorCode())
        .setTopics(topics.stream().map(OffsetFetchApi::asSingle).toList());
  }

  private static OffsetFetchResponseTopic asSingle(OffsetFetchResponseTopics topic) {
    var single = new OffsetFetchResponseTopic().setName(topic.name());
    for (OffsetFetchResponsePartitions each : topic.partitions()) {
      single
          .partitions()
          .add(
              new OffsetFetchResponsePartition()
                  .setPartitionIndex(each.partitionIndex())
                  .setCommittedOffset(each.committedOffset())
                  .setCommittedLeaderEpoch(each.committedLeaderEpoch())
                  .setMetadata(each.metadata())
                  .setErrorCode(each.errorCode()));
    }
    return single;
  }

  private static OffsetFetchResponseTopics withoutOffsets(
      OffsetFetchRequestTopics requested, short code) {
    var result =
        new OffsetFetchResponseTopics().setName(requested.name()).setTopicId(requested.topicId());
    for (int index : new LinkedHashSet<>(requested.partitionIndexes())) {
      result
          .partitions()
          .add(
              new OffsetFetchResponsePartitions()
                  .setPartitionIndex(index)
                  .setCommittedOffset(NO_OFFSET)
                  .setErrorCode(code));
    }
    return result;
  }

  /** Finds topics the way that this version refers to them. */
  private record TopicLookup(Metadata metadata, boolean byId) {
    @Nullable Topic find(OffsetFetchRequestTopics requested) {
      return byId
          ? metadata.find(KafkaTypes.fromKafka(requested.topicId()))
          : metadata.find(requested.name());
    }

    List<PartitionId> partitionsOf(List<OffsetFetchRequestTopics> topics) {
      Set<PartitionId> partitions = new LinkedHashSet<>();
      for (OffsetFetchRequestTopics requested : topics) {
        Topic topic = find(requested);
        if (topic != null) {
          requested.partitionIndexes().stream()
              .filter(topic::has)
              .map(topic::partition)
              .forEach(partitions::add);
        }
      }
      return List.copyOf(partitions);
    }

    /** The request that would have named these partitions. */
    List<OffsetFetchRequestTopics> requestFor(Collection<PartitionId> partitions) {
      List<OffsetFetchRequestTopics> topics = new ArrayList<>();
      LocalCoordinator.byTopic(partitions)
          .forEach(
              (topicId, indexes) -> {
                Topic topic = metadata.find(topicId);
                if (topic != null) {
                  topics.add(
                      new OffsetFetchRequestTopics()
                          .setName(topic.name())
                          .setTopicId(KafkaTypes.toKafka(topicId))
                          .setPartitionIndexes(indexes));
                }
              });
      return topics;
    }

    /** A name that is unknown simply has no offsets, but an unknown id is an error. */
    OffsetFetchResponseTopics responseFor(
        OffsetFetchRequestTopics requested,
        Map<PartitionId, CommittedOffset> found,
        Set<PartitionId> unstable) {
      Topic topic = find(requested);
      if (topic == null) {
        return withoutOffsets(
            requested,
            byId
                ? LocalCoordinator.missingTopicCode(
                    metadata.refuses(KafkaTypes.fromKafka(requested.topicId())),
                    ErrorCode.UNKNOWN_TOPIC_ID)
                : LocalCoordinator.missingTopicCode(metadata.refuses(requested.name()), null));
      }
      OffsetFetchResponseTopics result = withoutOffsets(requested, KafkaTypes.NO_ERROR);
      for (OffsetFetchResponsePartitions each : result.partitions()) {
        var partition = new PartitionId(topic.id(), each.partitionIndex());
        CommittedOffset offset = found.get(partition);
        if (unstable.contains(partition)) {
          each.setErrorCode(ErrorCode.UNSTABLE_OFFSET_COMMIT.number());
        } else if (offset != null) {
          each.setCommittedOffset(offset.offset())
              .setCommittedLeaderEpoch(offset.leaderEpoch())
              .setMetadata(offset.metadata());
        }
      }
      return result;
    }
  }
}
