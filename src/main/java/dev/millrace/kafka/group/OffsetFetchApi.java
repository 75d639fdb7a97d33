package dev.millrace.kafka.group;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.MemberClaim;
import dev.millrace.group.api.TxnOffsetRequest.FetchStableOffsets;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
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
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** OffsetFetch. The older versions, which name one group, are handled as a batch of one. */
record OffsetFetchApi(CoordinatorClient coordinator) {
  private static final int WITH_GROUP_ERRORS = 2;
  private static final int WITH_BATCHES = 8;
  private static final int WITH_TOPIC_IDS = 10;
  private static final long NO_OFFSET = -1;

  Future<OffsetFetchResponseData> fetch(RequestContext context, OffsetFetchRequestData request) {
    if (context.version() < WITH_BATCHES) {
      OffsetFetchRequestGroup asked = asBatched(request);
      return fetch(context, asked, request.requireStable())
          .map(group -> asSingle(context, asked, group));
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
      RequestContext context, OffsetFetchRequestGroup asked, boolean requireStable) {
    var topics = new Lookup(coordinator.metadata(context), context.version() >= WITH_TOPIC_IDS);
    MemberClaim claim = coordinator.claim(context, asked.memberId(), null, asked.memberEpoch());
    List<PartitionId> partitions =
        asked.topics() == null ? null : topics.partitionsOf(asked.topics());
    var result = new OffsetFetchResponseGroup().setGroupId(asked.groupId());
    return coordinator
        .sendAsMember(context, new FetchStableOffsets(asked.groupId(), claim, partitions))
        .map(
            stable -> {
              Set<PartitionId> unstable = requireStable ? stable.unstable() : Set.of();
              Map<PartitionId, CommittedOffset> found = new LinkedHashMap<>();
              stable.offsets().forEach(offset -> found.put(offset.partition(), offset));
              var wanted = asked.topics() == null ? topics.naming(found.keySet()) : asked.topics();
              return result.setTopics(
                  wanted.stream().map(topic -> topics.answer(topic, found, unstable)).toList());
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
      RequestContext context, OffsetFetchRequestGroup asked, OffsetFetchResponseGroup group) {
    List<OffsetFetchResponseTopics> topics = group.topics();
    if (group.errorCode() != Errors.NONE.code() && context.version() < WITH_GROUP_ERRORS) {
      topics =
          asked.topics().stream().map(topic -> withoutOffsets(topic, group.errorCode())).toList();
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
      OffsetFetchRequestTopics asked, short code) {
    var result = new OffsetFetchResponseTopics().setName(asked.name()).setTopicId(asked.topicId());
    for (int index : new LinkedHashSet<>(asked.partitionIndexes())) {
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
  private record Lookup(Metadata metadata, boolean byId) {
    @Nullable Topic find(OffsetFetchRequestTopics asked) {
      return byId
          ? metadata.find(KafkaTypes.fromKafka(asked.topicId()))
          : metadata.find(asked.name());
    }

    List<PartitionId> partitionsOf(List<OffsetFetchRequestTopics> topics) {
      Set<PartitionId> partitions = new LinkedHashSet<>();
      for (OffsetFetchRequestTopics asked : topics) {
        Topic topic = find(asked);
        if (topic != null) {
          asked.partitionIndexes().stream()
              .filter(topic::has)
              .map(topic::partition)
              .forEach(partitions::add);
        }
      }
      return List.copyOf(partitions);
    }

    /** The request that would have asked for these. */
    List<OffsetFetchRequestTopics> naming(Collection<PartitionId> partitions) {
      List<OffsetFetchRequestTopics> topics = new ArrayList<>();
      CoordinatorClient.byTopic(partitions)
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
    OffsetFetchResponseTopics answer(
        OffsetFetchRequestTopics asked,
        Map<PartitionId, CommittedOffset> found,
        Set<PartitionId> unstable) {
      Topic topic = find(asked);
      if (topic == null) {
        return withoutOffsets(
            asked,
            byId
                ? CoordinatorClient.missingTopicCode(
                    metadata.hides(KafkaTypes.fromKafka(asked.topicId())), Errors.UNKNOWN_TOPIC_ID)
                : CoordinatorClient.missingTopicCode(metadata.hides(asked.name()), Errors.NONE));
      }
      OffsetFetchResponseTopics result = withoutOffsets(asked, Errors.NONE.code());
      for (OffsetFetchResponsePartitions each : result.partitions()) {
        var partition = new PartitionId(topic.id(), each.partitionIndex());
        CommittedOffset offset = found.get(partition);
        if (unstable.contains(partition)) {
          each.setErrorCode(Errors.UNSTABLE_OFFSET_COMMIT.code());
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
