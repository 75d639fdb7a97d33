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
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;

/** DescribeGroups, for groups under the classic protocol. */
record DescribeGroupsApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<DescribeGroupsRequestData> {
  private static final int FIRST_WITH_NOT_FOUND = 6;

  @Override
  public Future<DescribeGroupsResponseData> handle(
      RequestContext context, DescribeGroupsRequestData request) {
    var response = new DescribeGroupsResponseData();
    var parts = new ResponseParts();
    for (String groupId : new LinkedHashSet<>(request.groups())) {
      var result = new DescribedGroup().setGroupId(groupId);
      response.groups().add(result);
      if (request.includeAuthorizedOperations()) {
        result.setAuthorizedOperations(
            AuthorizedOperations.onGroup(coordinator.broker(), context, groupId));
      }
      parts.add(
          () ->
              coordinator
                  .send(context, new DescribeGroup(groupId))
                  .map(group -> fillIn(result, group)),
          described -> {
            if (described.failed()) {
              fillInError(result, described.cause(), context);
            }
          });
    }
    return parts.whenComplete(response);
  }

  /** In the form that Kafka gives it, which scripts may rely on. */
  static String hostOf(MemberDescription member) {
    return "/" + member.clientHost();
  }

  private static DescribedGroup fillIn(DescribedGroup result, GroupDescription group) {
    if (group.protocol() != GroupProtocol.CLASSIC) {
      throw new BrokerException(
          ErrorCode.GROUP_ID_NOT_FOUND, "Group " + group.groupId() + " is not a classic group.");
    }
    return result
        .setGroupState(group.state().label())
        .setProtocolType(group.protocolType())
        .setProtocolData(group.assignor())
        .setMembers(group.members().stream().map(DescribeGroupsApi::member).toList());
  }

  private static DescribedGroupMember member(MemberDescription member) {
    var detail = (Detail.Classic) member.detail();
    return new DescribedGroupMember()
        .setMemberId(member.id())
        .setGroupInstanceId(member.name())
        .setClientId(member.clientId())
        .setClientHost(hostOf(member))
        .setMemberMetadata(detail.metadata().array())
        .setMemberAssignment(detail.assignment().array());
  }

  /** Older versions show a missing group as dead, with no error. */
  private static void fillInError(
      DescribedGroup result, Throwable failure, RequestContext context) {
    boolean missing = BrokerException.of(failure).code() == ErrorCode.GROUP_ID_NOT_FOUND;
    if (missing) {
      result.setGroupState("Dead");
    }
    if (context.version() >= FIRST_WITH_NOT_FOUND) {
      result.setErrorCode(KafkaTypes.code(failure)).setErrorMessage(KafkaTypes.message(failure));
    } else if (!missing) {
      result.setErrorCode(KafkaTypes.code(failure));
    }
  }
}
