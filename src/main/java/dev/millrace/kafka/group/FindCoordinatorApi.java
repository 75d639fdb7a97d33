package dev.millrace.kafka.group;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.protocol.AdvertisedEndpoints;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.List;
import java.util.OptionalInt;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;

/** FindCoordinator: which node coordinates a group or a transactional id. */
record FindCoordinatorApi(Broker broker) implements ApiTable.Handler<FindCoordinatorRequestData> {
  private static final int FIRST_WITH_BATCHES = 4;
  private static final byte GROUP_KEY = 0;
  private static final byte TRANSACTION_KEY = 1;
  private static final byte SHARE_KEY = 2;

  @Override
  public Future<FindCoordinatorResponseData> handle(
      RequestContext context, FindCoordinatorRequestData request) {
    if (context.version() < FIRST_WITH_BATCHES) {
      return find(context, request.keyType(), request.key())
          .map(
              found ->
                  new FindCoordinatorResponseData()
                      .setErrorCode(found.errorCode())
                      .setErrorMessage(found.errorMessage())
                      .setNodeId(found.nodeId())
                      .setHost(found.host())
                      .setPort(found.port()));
    }
    var response = new FindCoordinatorResponseData();
    List<Future<Coordinator>> found =
        request.coordinatorKeys().stream()
            .map(key -> find(context, request.keyType(), key))
            .toList();
    return Future.all(found)
        .map(unused -> response.setCoordinators(found.stream().map(Future::result).toList()));
  }

  private Future<Coordinator> find(RequestContext context, byte keyType, String key) {
    var result = new Coordinator().setKey(key).setErrorMessage(null);
    if (keyType == GROUP_KEY || keyType == TRANSACTION_KEY) {
      Future<OptionalInt> found =
          keyType == GROUP_KEY
              ? broker.groups().coordinatorOf(context.principal(), key)
              : broker.transactions().coordinatorOf(context.principal(), key).map(OptionalInt::of);
      return found
          .map(node -> locate(context, result, node))
          .otherwise(
              failure ->
                  withError(
                      result,
                      BrokerException.of(failure).code(),
                      BrokerException.of(failure).getMessage()));
    }
    // Clients retry COORDINATOR_NOT_AVAILABLE for ever, and would never show the reason.
    String message =
        keyType == SHARE_KEY
            ? "This broker does not serve share groups"
            : "There is no coordinator of type " + keyType;
    return Future.succeededFuture(withError(result, ErrorCode.INVALID_REQUEST, message));
  }

  private Coordinator locate(RequestContext context, Coordinator result, OptionalInt node) {
    var endpoints =
        new AdvertisedEndpoints(
            context.client(), broker.node(), broker.topics().metadata(context.principal()));
    HostPort address = node.isPresent() ? endpoints.of(node.getAsInt()) : null;
    return address == null
        ? withError(result, ErrorCode.COORDINATOR_NOT_AVAILABLE, "A coordinator is being elected")
        : result.setNodeId(node.getAsInt()).setHost(address.host()).setPort(address.port());
  }

  private static Coordinator withError(Coordinator result, ErrorCode error, String message) {
    return result
        .setNodeId(-1)
        .setHost("")
        .setPort(-1)
        .setErrorCode(error.number())
        .setErrorMessage(message);
  }
}
