package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.regex.Pattern;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.ApiVersionsResponseData.SupportedFeatureKey;
import org.jspecify.annotations.Nullable;

/** ApiVersions. */
final class ApiVersionsApi {
  /** At this level, clients that support KIP-890 bump the producer epoch with each transaction. */
  private static final String TRANSACTION_VERSION = "transaction.version";

  private static final short TRANSACTION_VERSION_LEVEL = 2;

  private static final int FIRST_WITH_SOFTWARE = 3;

  /** Letters and digits, with dots and dashes between them. */
  private static final Pattern SOFTWARE = Pattern.compile("(?![.-])[\\p{Alnum}.-]+(?<![.-])");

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
      var unsupported = supportedApis().setErrorCode(ErrorCode.UNSUPPORTED_VERSION.number());
      return Future.succeededFuture(ResponseBody.of(unsupported, (short) 0));
    }
    ErrorCode error = validate(context, new ApiVersionsRequestData(in, version));
    var response =
        error == null
            ? withFeatures(supportedApis())
            : new ApiVersionsResponseData().setErrorCode(error.number());
    return Future.succeededFuture(ResponseBody.of(response, version));
  }

  private @Nullable ErrorCode validate(RequestContext context, ApiVersionsRequestData request) {
    if (!isValid(request, context.version())) {
      return ErrorCode.INVALID_REQUEST;
    }
    // The client meant another node, which had this address when the client last fetched metadata.
    boolean isMisrouted =
        request.clusterId() != null
            && (!request.clusterId().equals(MetadataLookups.clusterId(broker, context))
                || request.nodeId() != broker.node());
    return isMisrouted ? ErrorCode.REBOOTSTRAP_REQUIRED : null;
  }

  private static boolean isValid(ApiVersionsRequestData request, short version) {
    boolean namesNodeWhollyOrNotAtAll = (request.clusterId() == null) == (request.nodeId() == -1);
    return namesNodeWhollyOrNotAtAll
        && (version < FIRST_WITH_SOFTWARE
            || (SOFTWARE.matcher(request.clientSoftwareName()).matches()
                && SOFTWARE.matcher(request.clientSoftwareVersion()).matches()));
  }

  private static ApiVersionsResponseData withFeatures(ApiVersionsResponseData response) {
    // Before version 4, a lowest level of 0 makes clients fail.
    response
        .supportedFeatures()
        .add(
            new SupportedFeatureKey()
                .setName(TRANSACTION_VERSION)
                .setMinVersion((short) 1)
                .setMaxVersion(TRANSACTION_VERSION_LEVEL));
    response
        .finalizedFeatures()
        .add(
            new FinalizedFeatureKey()
                .setName(TRANSACTION_VERSION)
                .setMinVersionLevel(TRANSACTION_VERSION_LEVEL)
                .setMaxVersionLevel(TRANSACTION_VERSION_LEVEL));
    return response.setFinalizedFeaturesEpoch(1);
  }

  private ApiVersionsResponseData supportedApis() {
    var response = new ApiVersionsResponseData();
    for (ApiType api : table.advertised()) {
      response
          .apiKeys()
          .add(
              new ApiVersion()
                  .setApiKey(api.key())
                  .setMinVersion(api.minVersion())
                  .setMaxVersion(api.maxVersion()));
    }
    return response;
  }
}
