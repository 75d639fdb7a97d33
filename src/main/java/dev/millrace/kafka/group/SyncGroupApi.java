package dev.millrace.kafka.group;

import dev.millrace.group.api.ClassicGroupRequest.SyncGroup;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;

/** SyncGroup, the second phase of a classic group's rebalance. */
record SyncGroupApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<SyncGroupRequestData> {
  @Override
  public Future<SyncGroupResponseData> handle(
      RequestContext context, SyncGroupRequestData request) {
    Map<String, OpaqueBytes> assignments = new HashMap<>();
    request
        .assignments()
        .forEach(each -> assignments.put(each.memberId(), new OpaqueBytes(each.assignment())));
    MemberIdAndEpoch claim =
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
        .otherwise(failure -> new SyncGroupResponseData().setErrorCode(errorCode(failure)));
  }

  /** The Java client gives up if this API returns COORDINATOR_LOAD_IN_PROGRESS. */
  private static short errorCode(Throwable failure) {
    return LocalCoordinator.codeReplacing(
        failure, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.REBALANCE_IN_PROGRESS.number());
  }
}
