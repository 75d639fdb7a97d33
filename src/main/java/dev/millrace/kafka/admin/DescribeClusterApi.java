package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.config.HostPort;
import dev.millrace.kafka.protocol.AdvertisedEndpoints;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthorizedOperations;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import org.apache.kafka.clients.admin.EndpointType;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;

/** DescribeCluster. */
record DescribeClusterApi(Broker broker) implements ApiTable.Handler<DescribeClusterRequestData> {
  @Override
  public Future<DescribeClusterResponseData> handle(
      RequestContext context, DescribeClusterRequestData request) {
    var response = new DescribeClusterResponseData();
    if (request.endpointType() != EndpointType.BROKER.id()) {
      boolean isKnown = request.endpointType() == EndpointType.CONTROLLER.id();
      ErrorCode error =
          isKnown ? ErrorCode.MISMATCHED_ENDPOINT_TYPE : ErrorCode.UNSUPPORTED_ENDPOINT_TYPE;
      return Future.succeededFuture(
          response.setErrorCode(error.number()).setErrorMessage("This endpoint is a broker's"));
    }
    Metadata metadata = broker.topics().metadata(context.principal());
    var endpoints = new AdvertisedEndpoints(context.client(), broker.node(), metadata);
    // Clients route by the controller in Metadata. This one is only shown, so it is the real one.
    int controller = broker.nodes().controller(context.principal()).orElse(-1);
    response.setClusterId(MetadataLookups.clusterId(broker, context)).setControllerId(controller);
    for (NodeRegistration registration : metadata.registrations()) {
      HostPort address = endpoints.of(registration.id());
      if (address != null && (!registration.fenced() || request.includeFencedBrokers())) {
        response
            .brokers()
            .add(
                new DescribeClusterBroker()
                    .setBrokerId(registration.id())
                    .setHost(address.host())
                    .setPort(address.port())
                    .setRack(registration.node().rack())
                    .setIsFenced(registration.fenced()));
      }
    }
    if (request.includeClusterAuthorizedOperations()) {
      response.setClusterAuthorizedOperations(AuthorizedOperations.onCluster(broker, context));
    }
    return Future.succeededFuture(response);
  }
}
