package dev.millrace.kafka.group;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.net.Call;
import io.vertx.core.Future;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;
import org.apache.kafka.common.protocol.Errors;

/** Tells a client which node coordinates a group. */
record FindCoordinatorApi(Broker broker) {
  private static final int FIRST_BATCHED_VERSION = 4;
  private static final byte GROUP_KEY = 0;
  private static final byte TRANSACTION_KEY = 1;
  private static final byte SHARE_KEY = 2;

  Future<FindCoordinatorResponseData> find(Call call, FindCoordinatorRequestData request) {
    var response = new FindCoordinatorResponseData();
    if (call.version() >= FIRST_BATCHED_VERSION) {
      request
          .coordinatorKeys()
          .forEach(key -> response.coordinators().add(find(call, request.keyType(), key)));
    } else {
      Coordinator found = find(call, request.keyType(), request.key());
      response
          .setErrorCode(found.errorCode())
          .setErrorMessage(found.errorMessage())
          .setNodeId(found.nodeId())
          .setHost(found.host())
          .setPort(found.port());
    }
    return Future.succeededFuture(response);
  }

  private Coordinator find(Call call, byte keyType, String key) {
    var answer = new Coordinator().setKey(key).setErrorMessage(null);
    if (keyType == GROUP_KEY) {
      HostPort address = call.client().advertised();
      return answer
          .setNodeId(broker.groups().coordinatorOf(key))
          .setHost(address.host())
          .setPort(address.port());
    }
    // Clients retry "not available" for ever, and would never show the reason.
    String why =
        switch (keyType) {
          case TRANSACTION_KEY -> "This broker does not serve transactions; unset transactional.id";
          case SHARE_KEY -> "This broker does not serve share groups";
          default -> "There is no coordinator of type " + keyType;
        };
    return answer
        .setNodeId(-1)
        .setHost("")
        .setPort(-1)
        .setErrorCode(Errors.INVALID_REQUEST.code())
        .setErrorMessage(why);
  }
}
