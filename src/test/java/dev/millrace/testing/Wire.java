package dev.millrace.testing;

import dev.millrace.kafka.protocol.ApiType;
import io.vertx.core.json.JsonObject;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import javax.net.SocketFactory;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;

/** One loopback connection that sends any Kafka request at any version, or any bytes at all. */
public final class Wire implements AutoCloseable {
  /** A request that has been sent. */
  public record Sent(ApiMessageType type, short version, int correlationId) {}

  private final Socket socket;
  private final DataInputStream in;
  private int correlationId;

  public Wire(int port) {
    this(port, SocketFactory.getDefault());
  }

  public Wire(int port, SocketFactory sockets) {
    try {
      socket = sockets.createSocket(InetAddress.getLoopbackAddress(), port);
      socket.setSoTimeout(30_000);
      socket.setTcpNoDelay(true);
      in = new DataInputStream(socket.getInputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public <R extends ApiMessage> R call(Class<R> response, ApiMessage request, int version) {
    return receive(response, send(request, version));
  }

  /** At the newest version. */
  public <R extends ApiMessage> R call(Class<R> response, ApiMessage request) {
    return call(
        response,
        request,
        ApiMessageType.fromApiKey(request.apiKey()).highestSupportedVersion(false));
  }

  /** One of our own calls. Single quotes in the JSON stand for double ones. */
  public JsonObject call(ApiType api, String json) {
    byte[] body = json.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
    ByteBuffer frame = ByteBuffer.allocate(14 + body.length).putInt(10 + body.length);
    frame.putShort(api.key()).putShort((short) 0).putInt(++correlationId).putShort((short) -1);
    sendBytes(frame.put(body).array());
    return new JsonObject(StandardCharsets.UTF_8.decode(receiveFrame().position(4)).toString());
  }

  public Sent send(ApiMessage request, int version) {
    var sent =
        new Sent(ApiMessageType.fromApiKey(request.apiKey()), (short) version, ++correlationId);
    sendBytes(frame(request, version, sent.correlationId()));
    return sent;
  }

  public static byte[] frame(ApiMessage request, int version, int correlationId) {
    var header =
        new RequestHeaderData()
            .setRequestApiKey(request.apiKey())
            .setRequestApiVersion((short) version)
            .setCorrelationId(correlationId)
            .setClientId("wire");
    short headerVersion =
        ApiMessageType.fromApiKey(request.apiKey()).requestHeaderVersion((short) version);
    ByteBuffer head = MessageUtil.toByteBufferAccessor(header, headerVersion).buffer();
    ByteBuffer body = MessageUtil.toByteBufferAccessor(request, (short) version).buffer();
    int size = head.remaining() + body.remaining();
    return ByteBuffer.allocate(4 + size).putInt(size).put(head).put(body).array();
  }

  public <R extends ApiMessage> R receive(Class<R> response, Sent sent) {
    var bytes = new ByteBufferAccessor(receiveFrame());
    var header = new ResponseHeaderData(bytes, sent.type().responseHeaderVersion(sent.version()));
    if (header.correlationId() != sent.correlationId()) {
      throw new AssertionError(
          "Answer " + header.correlationId() + " came where " + sent + " was due");
    }
    R message = response.cast(sent.type().newResponse());
    message.read(bytes, sent.version());
    if (bytes.remaining() > 0) {
      throw new AssertionError(bytes.remaining() + " bytes follow the answer to " + sent);
    }
    return message;
  }

  public void sendBytes(byte[] bytes) {
    try {
      socket.getOutputStream().write(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The next frame, without its size. */
  public ByteBuffer receiveFrame() {
    try {
      byte[] frame = new byte[in.readInt()];
      in.readFully(frame);
      return ByteBuffer.wrap(frame);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether any of an answer has arrived. */
  public boolean hasAnswer() throws IOException {
    return in.available() > 0;
  }

  /** Waits for the broker's next move, and says whether it was to hang up. */
  public boolean isHungUp() throws IOException {
    try {
      return in.read() < 0;
    } catch (EOFException | SocketException reset) {
      return true;
    }
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
