package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Detail;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthorizedOperations;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import java.util.List;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Member;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.TopicPartitions;

/** ConsumerGroupDescribe, for groups under the consumer protocol. */
record ConsumerGroupDescribeApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<ConsumerGroupDescribeRequestData> {
  private static final byte CONSUMER_MEMBER_TYPE = 1;

  @Override
  public Future<ConsumerGroupDescribeResponseData> handle(
      RequestContext context, ConsumerGroupDescribeRequestData request) {
    var response = new ConsumerGroupDescribeResponseData();
    var parts = new ResponseParts();
    for (String groupId : new LinkedHashSet<>(request.groupIds())) {
      var result = new DescribedGroup().setGroupId(groupId);
      response.groups().add(result);
      if (request.includeAuthorizedOperations()) {
        result.setAuthorizedOperations(
            AuthorizedOperations.onGroup(coordinator.broker(), context, groupId));
      }
      parts.add(
          () ->
              describe(context, groupId)
                  .map(group -> fillIn(result, group, coordinator.metadata(context))),
          described ->
              result
                  .setErrorCode(KafkaTypes.code(described.cause()))
                  .setErrorMessage(KafkaTypes.message(described.cause())));
    }
    return parts.whenComplete(response);
  }

  private Future<GroupDescription> describe(RequestContext context, String groupId) {
    if (groupId.isEmpty()) {
      throw new BrokerException(ErrorCode.INVALID_GROUP_ID, "The group id must not be empty");
    }
    return coordinator.send(context, new DescribeGroup(groupId));
  }

  /** GROUP_ID_NOT_FOUND makes a client retry with DescribeGroups. */
  private static DescribedGroup fillIn(
      DescribedGroup result, GroupDescription group, Metadata metadata) {
    if (group.protocol() != GroupProtocol.CONSUMER) {
      throw new BrokerException(
          ErrorCode.GROUP_ID_NOT_FOUND, "Group " + group.groupId() + " is not a consumer group.");
    }
    List<Member> members =
        group.members().stream().map(member -> member(member, metadata)).toList();
    return result
        .setGroupState(group.state().label())
        .setGroupEpoch(group.epoch())
        .setAssignmentEpoch(group.epoch())
        .setAssignorName(group.assignor())
        .setMembers(members);
  }

  private static Member member(MemberDescription member, Metadata metadata) {
    var detail = (Detail.Consumer) member.detail();
    if (detail.topics().stream().anyMatch(metadata::hides)
        || member.partitions().stream().anyMatch(each -> metadata.refuses(each.topicId()))) {
      throw new BrokerException(
          ErrorCode.TOPIC_AUTHORIZATION_FAILED,
          "The group reads topics that this user may not describe");
    }
    return new Member()
        .setMemberId(member.id())
        .setInstanceId(member.kind() == MemberDescription.Kind.WEB ? null : member.name())
        .setRackId(detail.rackId())
        .setMemberEpoch(detail.epoch())
        .setClientId(member.clientId())
        .setClientHost(DescribeGroupsApi.hostOf(member))
        .setSubscribedTopicNames(detail.topics())
        .setSubscribedTopicRegex(detail.pattern())
        .setAssignment(assignment(member.partitions(), metadata))
        .setTargetAssignment(assignment(detail.target(), metadata))
        .setMemberType(CONSUMER_MEMBER_TYPE);
  }

  private static Assignment assignment(List<PartitionId> partitions, Metadata metadata) {
    var assignment = new Assignment();
    LocalCoordinator.byTopic(partitions)
        .forEach(
            (topicId, indexes) -> {
              Topic topic = metadata.find(topicId);
              if (topic != null) {
                assignment
                    .topicPartitions()
                    .add(
                        new TopicPartitions()
                            .setTopicId(KafkaTypes.toKafka(topicId))
                            .setTopicName(topic.name())
                            .setPartitions(indexes));
              }
            });
    return assignment;
  }
}
