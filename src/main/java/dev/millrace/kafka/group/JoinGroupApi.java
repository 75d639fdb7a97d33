package dev.millrace.kafka.group;

import dev.millrace.group.api.ClassicGroupRequest.JoinGroup;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult;
import dev.millrace.group.api.ClassicGroupRequest.JoinedMember;
import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;

/** JoinGroup, the first phase of a classic group's rebalance. */
record JoinGroupApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<JoinGroupRequestData> {
  private static final int FIRST_WITH_MEMBER_ID_REQUIRED = 4;
  private static final int FIRST_WITH_NULL_PROTOCOL = 7;
  private static final int FIRST_WITH_SKIP_ASSIGNMENT = 9;
  private static final int NO_GENERATION = -1;

  @Override
  public Future<JoinGroupResponseData> handle(
      RequestContext context, JoinGroupRequestData request) {
    var join =
        new JoinGroup(
            request.groupId(),
            coordinator.claim(
                context, request.memberId(), request.groupInstanceId(), NO_GENERATION),
            coordinator.clientInfo(context),
            request.sessionTimeoutMs(),
            request.rebalanceTimeoutMs(),
            request.protocolType(),
            request.protocols().stream()
                .map(each -> new MemberProtocol(each.name(), new OpaqueBytes(each.metadata())))
                .toList(),
            context.version() >= FIRST_WITH_MEMBER_ID_REQUIRED,
            context.version() >= FIRST_WITH_SKIP_ASSIGNMENT);
    return coordinator
        .sendAsMember(context, join)
        .map(
            result ->
                result instanceof JoinGroupResult.Joined joined
                    ? response(context, joined)
                    : errorResponse(
                        context,
                        ((JoinGroupResult.MemberIdRequired) result).memberId(),
                        ErrorCode.MEMBER_ID_REQUIRED.number()))
        .otherwise(failure -> errorResponse(context, request.memberId(), KafkaTypes.code(failure)));
  }

  private static JoinGroupResponseData response(
      RequestContext context, JoinGroupResult.Joined joined) {
    return new JoinGroupResponseData()
        .setGenerationId(joined.generation())
        .setProtocolType(joined.protocolType())
        .setProtocolName(joined.protocol())
        .setLeader(joined.leaderId())
        .setMemberId(joined.memberId())
        .setSkipAssignment(
            joined.skipAssignment() && context.version() >= FIRST_WITH_SKIP_ASSIGNMENT)
        .setMembers(joined.members().stream().map(JoinGroupApi::member).toList());
  }

  private static JoinGroupResponseMember member(JoinedMember member) {
    return new JoinGroupResponseMember()
        .setMemberId(member.memberId())
        .setGroupInstanceId(member.instanceId())
        .setMetadata(member.metadata().array());
  }

  private static JoinGroupResponseData errorResponse(
      RequestContext context, String memberId, short code) {
    return new JoinGroupResponseData()
        .setErrorCode(code)
        .setMemberId(memberId)
        .setProtocolName(context.version() >= FIRST_WITH_NULL_PROTOCOL ? null : "");
  }
}
