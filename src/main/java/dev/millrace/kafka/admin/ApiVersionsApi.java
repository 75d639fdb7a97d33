package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.ResponseBody;
import io.vertx.core.Future;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.ApiVersionsResponseData.SupportedFeatureKey;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiVersionsRequest;

/** ApiVersions. */
final class ApiVersionsApi {
  /** At this level, clients that support KIP-890 bump the producer epoch with each transaction. */
  private static final String TRANSACTIONS = "transaction.version";

  private static final short TRANSACTIONS_LEVEL = 2;

  private final Broker broker;
  private final ApiTable table;

  ApiVersionsApi(Broker broker, ApiTable table) {
    this.broker = broker;
    this.table = table;
  }

  Future<ResponseBody> handle(RequestContext context, RequestReader in) {
    short version = context.version();
    if (version < 0 || version > ApiVersionsRequestData.HIGHEST_SUPPORTED_VERSION) {
      // In version 0, which every client reads, so that it can retry at a supported version.
      var error = served().setErrorCode(Errors.UNSUPPORTED_VERSION.code());
      return Future.succeededFuture(ResponseBody.of(error, (short) 0));
    }
    Errors error = check(context, new ApiVersionsRequestData(in, version));
    var response =
        error == Errors.NONE
            ? withFeatures(served())
            : new ApiVersionsResponseData().setErrorCode(error.code());
    return Future.succeededFuture(ResponseBody.of(response, version));
  }

  private Errors check(RequestContext context, ApiVersionsRequestData request) {
    if (!new ApiVersionsRequest(request, context.version()).isValid()) {
      return Errors.INVALID_REQUEST;
    }
    // The client meant another node, which had this address when the client last fetched metadata.
    boolean isMisrouted =
        request.clusterId() != null
            && (!request.clusterId().equals(MetadataLookups.clusterId(broker, context))
                || request.nodeId() != broker.node());
    return isMisrouted ? Errors.REBOOTSTRAP_REQUIRED : Errors.NONE;
  }

  private static ApiVersionsResponseData withFeatures(ApiVersionsResponseData response) {
    // Before version 4, a lowest level of 0 makes clients fail.
    response
        .supportedFeatures()
        .add(
            new SupportedFeatureKey()
                .setName(TRANSACTIONS)
                .setMinVersion((short) 1)
                .setMaxVersion(TRANSACTIONS_LEVEL));
    response
        .finalizedFeatures()
        .add(
            new FinalizedFeatureKey()
                .setName(TRANSACTIONS)
                .setMinVersionLevel(TRANSACTIONS_LEVEL)
                .setMaxVersionLevel(TRANSACTIONS_LEVEL));
    return response.setFinalizedFeaturesEpoch(1);
  }

  private ApiVersionsResponseData served() {
    var response = new ApiVersionsResponseData();
    for (ApiTable.Api api : table.all()) {
      response
          .apiKeys()
          .add(
              new ApiVersion()
                  .setApiKey(api.type().apiKey())
                  .setMinVersion(api.minVersion())
                  .setMaxVersion(api.maxVersion()));
    }
    return response;
  }
}
