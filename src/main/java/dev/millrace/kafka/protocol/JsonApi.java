package dev.millrace.kafka.protocol;

import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.BrokerException;
import io.vertx.core.Future;

/**
 * A call of our own. A request's body is one JSON object, and so is a response's, which on failure
 * has Kafka's {@code error} number and a {@code message}.
 */
public interface JsonApi extends ApiTable.RawHandler {
  Future<byte[]> respond(RequestContext context, JsonFields request);

  @Override
  default Future<ResponseBody> handle(RequestContext context, RequestReader in) {
    byte[] body = in.readArray(in.unreadBytes());
    return Future.succeededFuture(body)
        .compose(bytes -> respond(context, JsonValue.parse(bytes, "").fields()))
        .otherwise(JsonApi::errorOf)
        .map(json -> out -> out.writeByteArray(json));
  }

  private static byte[] errorOf(Throwable failure) {
    BrokerException error = BrokerException.of(failure);
    return new JsonWriter()
        .beginObject()
        .field("error", KafkaTypes.codeByName(error))
        .field("message", error.getMessage())
        .endObject()
        .toBytes();
  }
}
