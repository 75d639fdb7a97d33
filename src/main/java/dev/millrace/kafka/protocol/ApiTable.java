package dev.millrace.kafka.protocol;

import io.vertx.core.Future;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * The handlers by API key. ApiVersions is answered from this table, so only what works is
 * advertised.
 */
public final class ApiTable {
  /** Errors belong in the response. A failed future, like an exception, closes the connection. */
  public interface Handler<Q extends ApiMessage> {
    Future<? extends ApiMessage> handle(RequestContext context, Q request);
  }

  /**
   * For APIs that read and write their own bytes. {@code body} is valid until the handler returns.
   */
  public interface RawHandler {
    Future<ResponseBody> handle(RequestContext context, RequestReader body);
  }

  public record Api(ApiMessageType type, short minVersion, short maxVersion, RawHandler handler) {}

  private final @Nullable Api[] byKey = new Api[Byte.MAX_VALUE];

  /** Serves the API at every version that Kafka does. */
  public <Q extends ApiMessage> void add(
      ApiMessageType type, Class<Q> request, Handler<Q> handler) {
    addRaw(
        type,
        type.lowestSupportedVersion(),
        (context, body) -> {
          Q message = request.cast(type.newRequest());
          message.read(body, context.version());
          return handler
              .handle(context, message)
              .map(response -> ResponseBody.of(response, context.version()));
        });
  }

  public void addRaw(ApiMessageType type, int minVersion, RawHandler handler) {
    byKey[type.apiKey()] =
        new Api(type, (short) minVersion, type.highestSupportedVersion(false), handler);
  }

  public List<Api> all() {
    return Arrays.stream(byKey).filter(Objects::nonNull).toList();
  }

  public Api require(short key, short version) {
    Api api = key >= 0 && key < byKey.length ? byKey[key] : null;
    if (api == null) {
      throw new FatalRequestException("call " + key + " is not served");
    }
    // A newer client must be told which versions of ApiVersions there are.
    if ((version < api.minVersion() || version > api.maxVersion())
        && api.type() != ApiMessageType.API_VERSIONS) {
      throw new FatalRequestException(
          "%s is served at versions %d to %d, not %d"
              .formatted(api.type().name, api.minVersion(), api.maxVersion(), version));
    }
    return api;
  }
}
