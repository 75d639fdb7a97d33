package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupRequest.DeleteGroup;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;

/** DeleteGroups. */
record DeleteGroupsApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<DeleteGroupsRequestData> {
  @Override
  public Future<DeleteGroupsResponseData> handle(
      RequestContext context, DeleteGroupsRequestData request) {
    var response = new DeleteGroupsResponseData();
    var parts = new ResponseParts();
    for (String groupId : new LinkedHashSet<>(request.groupsNames())) {
      var result = new DeletableGroupResult().setGroupId(groupId);
      response.results().add(result);
      parts.add(
          () -> coordinator.send(context, new DeleteGroup(groupId)),
          deleted ->
              result
                  .setErrorCode(KafkaTypes.code(deleted.cause()))
                  .setErrorMessage(KafkaTypes.message(deleted.cause())));
    }
    return parts.whenComplete(response);
  }
}
