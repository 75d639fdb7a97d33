package dev.millrace.kafka.net;

import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiTable.Api;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.AuthenticationState;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.ResponseBody;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import java.util.Objects;

/** A request that has been started, and its future response. */
record InFlightRequest(
    ApiType apiType,
    long startNanos,
    int correlationId,
    boolean flexibleHeader,
    boolean flexibleBody,
    boolean isProduce,
    int heldBytes,
    Future<ResponseBody> response) {

  /** Only Produce carries records, and every other request is turned into objects. */
  private static final int MAX_OTHER_REQUEST_BYTES = 8 << 20;

  /** About how much heap a Produce request takes for each of its fields. */
  private static final int BYTES_PER_FIELD = 256;

  static boolean isProduce(ByteBuf frame) {
    return frame.getShort(frame.readerIndex()) == ApiType.PRODUCE.key();
  }

  /** FetchView is left out, since its subscription waits out the read quota. */
  static boolean isRead(ByteBuf frame) {
    short key = frame.getShort(frame.readerIndex());
    return key == ApiType.FETCH.key() || key == ApiType.GET_KEY.key();
  }

  /** Other APIs count as 0, because they may wait for as long as their client likes. */
  int produceBytes() {
    return isProduce ? heldBytes : 0;
  }

  /** Reads the header and calls the handler. Throws if the frame cannot be understood. */
  static InFlightRequest start(ByteBuf frame, ClientSession client, ApiTable apis) {
    long startNanos = System.nanoTime();
    int size = frame.readableBytes();
    AuthenticationState.SaslExchange headerless = client.authentication().headerlessExchange();
    if (headerless != null) {
      return new InFlightRequest(
          ApiType.SASL_AUTHENTICATE,
          startNanos,
          0,
          false,
          false,
          false,
          size,
          evaluateHeaderless(headerless, ByteBufUtil.getBytes(frame)));
    }
    boolean isProduce = isProduce(frame);
    var in = new RequestReader(frame);
    short key = in.readShort();
    short version = in.readShort();
    Api api = apis.require(key, version);
    client.authentication().requireAllowed(api.type());
    if (!isProduce && size > MAX_OTHER_REQUEST_BYTES) {
      throw new FatalRequestException(
          api.type().protocolName()
              + " may have "
              + MAX_OTHER_REQUEST_BYTES
              + " bytes, not "
              + size);
    }
    int correlationId = in.readInt();
    String clientId = Objects.requireNonNullElse(in.readNullableString(), "");
    client.setClientId(clientId);
    boolean flexible = api.type().isFlexible(version);
    in.setFlexible(flexible);
    in.skipTags();
    Future<ResponseBody> response =
        api.handler().handle(new RequestContext(client, version, clientId), in);
    // A client reads the ApiVersions response before it knows which headers this node supports.
    boolean flexibleHeader = flexible && api.type() != ApiType.API_VERSIONS;
    int heldBytes = size + (isProduce ? BYTES_PER_FIELD * in.fieldsRead() : 0);
    return new InFlightRequest(
        api.type(),
        startNanos,
        correlationId,
        flexibleHeader,
        flexible,
        isProduce,
        heldBytes,
        response);
  }

  /** Without a header, closing the connection is the only way to report an error. */
  private static Future<ResponseBody> evaluateHeaderless(
      AuthenticationState.SaslExchange exchange, byte[] token) {
    return exchange
        .evaluate(token)
        .<ResponseBody>map(reply -> (ResponseBody.Headerless) out -> out.writeByteArray(reply))
        .recover(failure -> Future.failedFuture(new FatalRequestException("its login failed")));
  }
}
