package dev.millrace.kafka.group;

import dev.millrace.group.api.ClassicGroupRequest.Heartbeat;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;

/** Heartbeat, of a classic group's member. */
record HeartbeatApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<HeartbeatRequestData> {
  @Override
  public Future<HeartbeatResponseData> handle(
      RequestContext context, HeartbeatRequestData request) {
    MemberIdAndEpoch claim =
        coordinator.claim(
            context, request.memberId(), request.groupInstanceId(), request.generationId());
    return coordinator
        .sendAsMember(context, new Heartbeat(request.groupId(), claim))
        .map(unused -> new HeartbeatResponseData())
        .otherwise(failure -> new HeartbeatResponseData().setErrorCode(errorCode(failure)));
  }

  /** The Java client gives up if this API returns COORDINATOR_LOAD_IN_PROGRESS. */
  private static short errorCode(Throwable failure) {
    return LocalCoordinator.codeReplacing(
        failure, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, KafkaTypes.NO_ERROR);
  }
}
