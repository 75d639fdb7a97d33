package dev.millrace.kafka.net;

import dev.millrace.kafka.net.ApiTable.Api;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import org.apache.kafka.common.message.ApiMessageType;

/** A request that has been started, and the answer that it will get. */
record Exchange(
    ApiMessageType call,
    long startNanos,
    int correlationId,
    boolean flexibleHeader,
    boolean flexibleBody,
    boolean isProduce,
    int heldBytes,
    Future<Answer> answer) {

  /** Only Produce carries records, and every other request is turned into objects. */
  private static final int MAX_OTHER_REQUEST_BYTES = 8 << 20;

  /** About what the objects take that a Produce request makes for each of its fields. */
  private static final int BYTES_PER_FIELD = 256;

  static boolean isProduce(ByteBuf frame) {
    return frame.getShort(frame.readerIndex()) == ApiMessageType.PRODUCE.apiKey();
  }

  static boolean isFetch(ByteBuf frame) {
    return frame.getShort(frame.readerIndex()) == ApiMessageType.FETCH.apiKey();
  }

  /** Other calls are left out, because they may wait for as long as their client likes. */
  int producingBytes() {
    return isProduce ? heldBytes : 0;
  }

  /** Reads the header and calls the handler. Throws if the frame cannot be understood. */
  static Exchange start(ByteBuf frame, Client client, ApiTable apis) {
    long startNanos = System.nanoTime();
    int size = frame.readableBytes();
    Identity.Conversation bare = client.identity().bareConversation();
    if (bare != null) {
      return new Exchange(
          ApiMessageType.SASL_AUTHENTICATE,
          startNanos,
          0,
          false,
          false,
          false,
          size,
          answerBare(bare, ByteBufUtil.getBytes(frame)));
    }
    boolean isProduce = isProduce(frame);
    var in = new Input(frame);
    short key = in.readShort();
    short version = in.readShort();
    Api api = apis.require(key, version);
    client.identity().admit(api.type());
    if (!isProduce && size > MAX_OTHER_REQUEST_BYTES) {
      throw new BadFrame(
          api.type().name + " may have " + MAX_OTHER_REQUEST_BYTES + " bytes, not " + size);
    }
    int correlationId = in.readInt();
    String clientId = in.nullableString();
    boolean isServed = version >= api.minVersion() && version <= api.maxVersion();
    boolean flexible = isServed && isFlexible(api.type(), version);
    in.setFlexible(flexible);
    in.skipTags();
    Future<Answer> answer =
        api.handler().handle(new Call(client, version, clientId == null ? "" : clientId), in);
    // A client reads the answer to ApiVersions before it knows what this node can write.
    boolean flexibleHeader = flexible && api.type() != ApiMessageType.API_VERSIONS;
    int heldBytes = size + (isProduce ? BYTES_PER_FIELD * in.fieldsRead() : 0);
    return new Exchange(
        api.type(),
        startNanos,
        correlationId,
        flexibleHeader,
        flexible,
        isProduce,
        heldBytes,
        answer);
  }

  private static boolean isFlexible(ApiMessageType type, short version) {
    return version >= type.lowestSupportedVersion() && type.requestHeaderVersion(version) >= 2;
  }

  /** Without a header there is no way to refuse but to hang up. */
  private static Future<Answer> answerBare(Identity.Conversation conversation, byte[] token) {
    return conversation
        .answer(token)
        .<Answer>map(reply -> (Answer.Bare) out -> out.writeByteArray(reply))
        .recover(why -> Future.failedFuture(new BadFrame("its login failed")));
  }
}
