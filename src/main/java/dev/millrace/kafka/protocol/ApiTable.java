package dev.millrace.kafka.protocol;

import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.protocol.ApiMessage;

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

  public record Api(ApiType type, RawHandler handler) {}

  private final Map<Short, Api> byKey = new HashMap<>();

  /** The request's class is not initialized, nor its schemas built, until a client sends one. */
  public <Q extends ApiMessage> void add(ApiType type, Class<Q> request, Handler<Q> handler) {
    addRaw(
        type,
        (context, body) -> {
          Q message = newMessage(request);
          message.read(body, context.version());
          return handler
              .handle(context, message)
              .map(response -> ResponseBody.of(response, context.version()));
        });
  }

  public void addRaw(ApiType type, RawHandler handler) {
    byKey.put(type.key(), new Api(type, handler));
  }

  /** Without our own calls, since some clients fail on a key that they do not know. */
  public List<ApiType> advertised() {
    return byKey.values().stream().map(Api::type).filter(type -> !type.isOwn()).sorted().toList();
  }

  public Api require(short key, short version) {
    Api api = byKey.get(key);
    if (api == null) {
      throw new FatalRequestException("call " + key + " is not served");
    }
    // A newer client must be told which versions of ApiVersions there are.
    if (!api.type().serves(version) && api.type() != ApiType.API_VERSIONS) {
      throw new FatalRequestException(
          "%s is served at versions %d to %d, not %d"
              .formatted(
                  api.type().protocolName(),
                  api.type().minVersion(),
                  api.type().maxVersion(),
                  version));
    }
    return api;
  }

  private static <Q> Q newMessage(Class<Q> type) {
    try {
      return type.getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(type + " cannot be made", e);
    }
  }
}
