package dev.millrace.kafka.group;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Endpoints;
import io.vertx.core.Future;
import java.util.OptionalInt;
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
      OptionalInt node = broker.groups().coordinatorOf(key);
      var endpoints =
          new Endpoints(call.client(), broker.node(), broker.topics().metadata(call.principal()));
      HostPort address = node.isPresent() ? endpoints.of(node.getAsInt()) : null;
      return address == null
          ? refuse(answer, Errors.COORDINATOR_NOT_AVAILABLE, "A coordinator is being elected")
          : answer.setNodeId(node.getAsInt()).setHost(address.host()).setPort(address.port());
    }
    // Clients retry "not available" for ever, and would never show the reason.
    String why =
        switch (keyType) {
          case TRANSACTION_KEY -> "This broker does not serve transactions; unset transactional.id";
          case SHARE_KEY -> "This broker does not serve share groups";
          default -> "There is no coordinator of type " + keyType;
        };
    return refuse(answer, Errors.INVALID_REQUEST, why);
  }

  private static Coordinator refuse(Coordinator answer, Errors error, String why) {
    return answer
        .setNodeId(-1)
        .setHost("")
        .setPort(-1)
        .setErrorCode(error.code())
        .setErrorMessage(why);
  }
}
