package dev.millrace.kafka.group;

import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ClassicRequest.Heartbeat;
import dev.millrace.group.api.ClassicRequest.Join;
import dev.millrace.group.api.ClassicRequest.JoinAnswer;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.ClassicRequest.Peer;
import dev.millrace.group.api.ClassicRequest.Sync;
import dev.millrace.group.api.GroupRequest.Leave;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Outcomes;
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
record ClassicApis(Gateway gateway) {
  private static final int JOIN_WITH_ID_FIRST = 4;
  private static final int JOIN_WITH_NULL_PROTOCOL = 7;
  private static final int JOIN_WITH_SKIP_ASSIGNMENT = 9;
  private static final int LEAVE_IN_BATCHES = 3;
  private static final int NO_GENERATION = -1;

  Future<JoinGroupResponseData> join(Call call, JoinGroupRequestData request) {
    var join =
        new Join(
            request.groupId(),
            gateway.claim(call, request.memberId(), request.groupInstanceId(), NO_GENERATION),
            gateway.caller(call),
            request.sessionTimeoutMs(),
            request.rebalanceTimeoutMs(),
            request.protocolType(),
            request.protocols().stream()
                .map(each -> new Offer(each.name(), new Bytes(each.metadata())))
                .toList(),
            call.version() >= JOIN_WITH_ID_FIRST,
            call.version() >= JOIN_WITH_SKIP_ASSIGNMENT);
    return gateway
        .askAsMember(call, join)
        .map(
            answer ->
                answer instanceof JoinAnswer.Joined joined
                    ? joined(call, joined)
                    : notJoined(
                        call,
                        ((JoinAnswer.RetryAs) answer).memberId(),
                        Errors.MEMBER_ID_REQUIRED.code()))
        .otherwise(failure -> notJoined(call, request.memberId(), KafkaTypes.code(failure)));
  }

  Future<SyncGroupResponseData> sync(Call call, SyncGroupRequestData request) {
    Map<String, Bytes> assignments = new HashMap<>();
    request
        .assignments()
        .forEach(each -> assignments.put(each.memberId(), new Bytes(each.assignment())));
    Claim claim =
        gateway.claim(call, request.memberId(), request.groupInstanceId(), request.generationId());
    return gateway
        .askAsMember(
            call,
            new Sync(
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

  Future<HeartbeatResponseData> heartbeat(Call call, HeartbeatRequestData request) {
    Claim claim =
        gateway.claim(call, request.memberId(), request.groupInstanceId(), request.generationId());
    return gateway
        .askAsMember(call, new Heartbeat(request.groupId(), claim))
        .map(unused -> new HeartbeatResponseData())
        .otherwise(
            failure ->
                new HeartbeatResponseData().setErrorCode(whileLoading(failure, Errors.NONE)));
  }

  Future<LeaveGroupResponseData> leave(Call call, LeaveGroupRequestData request) {
    var response = new LeaveGroupResponseData();
    var outcomes = new Outcomes();
    if (call.version() < LEAVE_IN_BATCHES) {
      outcomes.add(
          () -> gateway.ask(call, new Leave(request.groupId(), request.memberId(), null)),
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
              gateway.ask(
                  call, new Leave(request.groupId(), member.memberId(), member.groupInstanceId())),
          left -> {
            result.setErrorCode(KafkaTypes.code(left.cause()));
            if (left.failed()
                && (Gateway.isUnavailable(left.cause()) || request.groupId().isEmpty())) {
              response.setErrorCode(result.errorCode());
            }
          });
    }
    return outcomes.then(response);
  }

  /** The Java client gives up if a sync or a heartbeat is told that the coordinator is loading. */
  private static short whileLoading(Throwable failure, Errors instead) {
    return Gateway.codeReplacing(failure, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, instead);
  }

  private static JoinGroupResponseData joined(Call call, JoinAnswer.Joined joined) {
    return new JoinGroupResponseData()
        .setGenerationId(joined.generation())
        .setProtocolType(joined.protocolType())
        .setProtocolName(joined.protocol())
        .setLeader(joined.leaderId())
        .setMemberId(joined.memberId())
        .setSkipAssignment(joined.skipAssignment() && call.version() >= JOIN_WITH_SKIP_ASSIGNMENT)
        .setMembers(joined.peers().stream().map(ClassicApis::peer).toList());
  }

  private static JoinGroupResponseMember peer(Peer peer) {
    return new JoinGroupResponseMember()
        .setMemberId(peer.memberId())
        .setGroupInstanceId(peer.instanceId())
        .setMetadata(peer.metadata().array());
  }

  private static JoinGroupResponseData notJoined(Call call, String memberId, short code) {
    return new JoinGroupResponseData()
        .setErrorCode(code)
        .setMemberId(memberId)
        .setProtocolName(call.version() >= JOIN_WITH_NULL_PROTOCOL ? null : "");
  }
}
