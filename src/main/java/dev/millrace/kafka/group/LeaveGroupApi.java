package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupRequest.LeaveGroup;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import io.vertx.core.Future;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;

/** LeaveGroup. */
record LeaveGroupApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<LeaveGroupRequestData> {
  private static final int FIRST_WITH_BATCHES = 3;

  @Override
  public Future<LeaveGroupResponseData> handle(
      RequestContext context, LeaveGroupRequestData request) {
    var response = new LeaveGroupResponseData();
    var parts = new ResponseParts();
    if (context.version() < FIRST_WITH_BATCHES) {
      parts.add(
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
      parts.add(
          () ->
              coordinator.send(
                  context,
                  new LeaveGroup(request.groupId(), member.memberId(), member.groupInstanceId())),
          left -> {
            result.setErrorCode(KafkaTypes.code(left.cause()));
            if (left.failed()
                && (LocalCoordinator.isUnavailable(left.cause()) || request.groupId().isEmpty())) {
              response.setErrorCode(result.errorCode());
            }
          });
    }
    return parts.whenComplete(response);
  }
}
