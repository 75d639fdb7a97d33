package dev.millrace.kafka.group;

import dev.millrace.group.api.ClassicGroupRequest.Heartbeat;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroup;
import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult;
import dev.millrace.group.api.ClassicGroupRequest.JoinedMember;
import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClassicGroupRequest.SyncGroup;
import dev.millrace.group.api.GroupRequest.LeaveGroup;
import dev.millrace.group.api.MemberClaim;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** JoinGroup, SyncGroup, Heartbeat and LeaveGroup. */
record ClassicApis(CoordinatorClient coordinator) {
  private static final int JOIN_WITH_ID_FIRST = 4;
  private static final int JOIN_WITH_NULL_PROTOCOL = 7;
  private static final int JOIN_WITH_SKIP_ASSIGNMENT = 9;
  private static final int LEAVE_IN_BATCHES = 3;
  private static final int NO_GENERATION = -1;

  Future<JoinGroupResponseData> join(RequestContext context, JoinGroupRequestData request) {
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
            context.version() >= JOIN_WITH_ID_FIRST,
            context.version() >= JOIN_WITH_SKIP_ASSIGNMENT);
    return coordinator
        .sendAsMember(context, join)
        .map(
            answer ->
                answer instanceof JoinGroupResult.Joined joined
                    ? joined(context, joined)
                    : notJoined(
                        context,
                        ((JoinGroupResult.MemberIdRequired) answer).memberId(),
                        Errors.MEMBER_ID_REQUIRED.code()))
        .otherwise(failure -> notJoined(context, request.memberId(), KafkaTypes.code(failure)));
  }

  Future<SyncGroupResponseData> sync(RequestContext context, SyncGroupRequestData request) {
    Map<String, OpaqueBytes> assignments = new HashMap<>();
    request
        .assignments()
        .forEach(each -> assignments.put(each.memberId(), new OpaqueBytes(each.assignment())));
    MemberClaim claim =
        coordinator.claim(
            context, request.memberId(), request.groupInstanceId(), request.generationId());
    return coordinator
        .sendAsMember(
            context,
            new SyncGroup(
                request.groupId(),
                claim,
                request.protocolType(),
                request.protocolName(),
                assignments))
        .map(
            synced ->
                new SyncGroupResponseData()
                    .setProtocolType(synced.protocolType())
                    .setProtocolName(synced.protocol())
                    .setAssignment(synced.assignment().array()))
        .otherwise(
            failure ->
                new SyncGroupResponseData()
                    .setErrorCode(whileLoading(failure, Errors.REBALANCE_IN_PROGRESS)));
  }

  Future<HeartbeatResponseData> heartbeat(RequestContext context, HeartbeatRequestData request) {
    MemberClaim claim =
        coordinator.claim(
            context, request.memberId(), request.groupInstanceId(), request.generationId());
    return coordinator
        .sendAsMember(context, new Heartbeat(request.groupId(), claim))
        .map(unused -> new HeartbeatResponseData())
        .otherwise(
            failure ->
                new HeartbeatResponseData().setErrorCode(whileLoading(failure, Errors.NONE)));
  }

  Future<LeaveGroupResponseData> leave(RequestContext context, LeaveGroupRequestData request) {
    var response = new LeaveGroupResponseData();
    var outcomes = new ResponseParts();
    if (context.version() < LEAVE_IN_BATCHES) {
      outcomes.add(
          () ->
              coordinator.send(
                  context, new LeaveGroup(request.groupId(), request.memberId(), null)),
          left -> response.setErrorCode(KafkaTypes.code(left.cause())));
    }
    for (MemberIdentity member : request.members()) {
      var result =
          new MemberResponse()
              .setMemberId(member.memberId())
              .setGroupInstanceId(member.groupInstanceId());
      response.members().add(result);
      outcomes.add(
          () ->
              coordinator.send(
                  context,
                  new LeaveGroup(request.groupId(), member.memberId(), member.groupInstanceId())),
          left -> {
            result.setErrorCode(KafkaTypes.code(left.cause()));
            if (left.failed()
                && (CoordinatorClient.isUnavailable(left.cause()) || request.groupId().isEmpty())) {
              response.setErrorCode(result.errorCode());
            }
          });
    }
    return outcomes.whenComplete(response);
  }

  /** The Java client gives up if SyncGroup or Heartbeat gets COORDINATOR_LOAD_IN_PROGRESS. */
  private static short whileLoading(Throwable failure, Errors instead) {
    return CoordinatorClient.codeReplacing(
        failure, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, instead);
  }

  private static JoinGroupResponseData joined(
      RequestContext context, JoinGroupResult.Joined joined) {
    return new JoinGroupResponseData()
        .setGenerationId(joined.generation())
        .setProtocolType(joined.protocolType())
        .setProtocolName(joined.protocol())
        .setLeader(joined.leaderId())
        .setMemberId(joined.memberId())
        .setSkipAssignment(
            joined.skipAssignment() && context.version() >= JOIN_WITH_SKIP_ASSIGNMENT)
        .setMembers(joined.members().stream().map(ClassicApis::peer).toList());
  }

  private static JoinGroupResponseMember peer(JoinedMember peer) {
    return new JoinGroupResponseMember()
        .setMemberId(peer.memberId())
        .setGroupInstanceId(peer.instanceId())
        .setMetadata(peer.metadata().array());
  }

  private static JoinGroupResponseData notJoined(
      RequestContext context, String memberId, short code) {
    return new JoinGroupResponseData()
        .setErrorCode(code)
        .setMemberId(memberId)
        .setProtocolName(context.version() >= JOIN_WITH_NULL_PROTOCOL ? null : "");
  }
}
