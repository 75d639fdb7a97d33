package dev.millrace.client.internal.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.common.BrokerAddress;
import dev.millrace.client.internal.common.ClientErrors;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.network.ByteBufferSend;
import org.apache.kafka.common.network.ChannelState;
import org.apache.kafka.common.network.NetworkSend;
import org.apache.kafka.common.network.Selectable;
import org.apache.kafka.common.network.Selector;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.jspecify.annotations.Nullable;

/**
 * A blocking connection to one broker, for the calls of our own, with one request at a time.
 * Kafka's network layer does TLS, the login and its renewal, from the same properties as its
 * clients.
 */
final class BrokerConnection implements Closeable {
  static final short GET_KEY = 19_000;
  static final short OPEN_VIEW = 19_001;
  static final short FETCH_VIEW = 19_002;
  static final short PROBE_READ = 19_003;
  private static final short METADATA = 3;

  private static final String ID = "0";
  private static final int MAX_RESPONSE_BYTES = 1 << 30;
  private static final int CONNECT_TIMEOUT_MS = 3000;

  private final BrokerAddress address;
  private final byte[] clientId;
  private final int timeoutMs;
  private final Metrics metrics = new Metrics();
  private final Selector selector;
  private @Nullable ByteBuffer response;

  private final BooleanSupplier isCancelled;

  BrokerConnection(BrokerAddress address, AdminClientConfig config, BooleanSupplier isCancelled)
      throws IOException {
    this.address = address;
    this.isCancelled = isCancelled;
    clientId = config.getString("client.id").getBytes(UTF_8);
    timeoutMs = config.getInt("request.timeout.ms");
    var log = new LogContext();
    selector =
        new Selector(
            MAX_RESPONSE_BYTES,
            Selector.NO_IDLE_TIMEOUT_MS,
            metrics,
            Time.SYSTEM,
            "millrace",
            Map.of(),
            false,
            ClientUtils.createChannelBuilder(config, Time.SYSTEM, log),
            log);
    try {
      int size = Selectable.USE_DEFAULT_BUFFER_SIZE;
      selector.connect(ID, new InetSocketAddress(address.host(), address.port()), size, size);
      pollUntil(() -> selector.connected().contains(ID), Math.min(timeoutMs, CONNECT_TIMEOUT_MS));
      pollUntil(() -> selector.isChannelReady(ID), timeoutMs);
    } catch (IOException | RuntimeException e) {
      close();
      throw e;
    }
  }

  BrokerAddress address() {
    return address;
  }

  /** How long to let a broker hold a request, well within the time that it has to answer. */
  int waitMs() {
    return Math.max(1, Math.min(2000, timeoutMs / 2));
  }

  List<BrokerAddress> requestBrokers() throws IOException {
    byte[] noTopics = new byte[4];
    send(METADATA, 1, noTopics);
    return BrokerAddress.readAll(receiveFrame());
  }

  JsonObject call(short api, JsonObject request) throws IOException {
    send(api, request);
    return parse(receive());
  }

  void send(short api, JsonObject request) throws IOException {
    send(api, 0, request.toBuffer().getBytes());
  }

  Buffer receive() throws IOException {
    ByteBuffer frame = receiveFrame();
    return Buffer.buffer(frame.remaining())
        .appendBytes(frame.array(), frame.arrayOffset() + frame.position(), frame.remaining());
  }

  /** Throws the error that the response holds, if any. */
  static JsonObject parse(Buffer response) {
    var json = new JsonObject(response);
    Integer error = json.getInteger("error");
    if (error != null && error == Errors.CORRUPT_MESSAGE.code()) {
      // Kafka counts it as retriable, but damage on a disk does not pass.
      throw new MillraceException(MillraceException.Code.OTHER, json.getString("message"));
    }
    if (error != null) {
      throw ClientErrors.translate(
          Errors.forCode(error.shortValue()).exception(json.getString("message")));
    }
    return json;
  }

  /** Makes a call that is waiting look whether it is cancelled. Any thread may call this. */
  void wakeup() {
    selector.wakeup();
  }

  @Override
  public void close() {
    selector.close();
    metrics.close();
  }

  private void send(short api, int version, byte[] body) throws IOException {
    ByteBuffer request = ByteBuffer.allocate(10 + clientId.length + body.length);
    request.putShort(api).putShort((short) version).putInt(0);
    request.putShort((short) clientId.length).put(clientId).put(body).flip();
    selector.send(new NetworkSend(ID, ByteBufferSend.sizePrefixed(request)));
    pollUntil(() -> !selector.completedSends().isEmpty(), timeoutMs);
  }

  private ByteBuffer receiveFrame() throws IOException {
    if (response == null) {
      pollUntil(() -> response != null, timeoutMs);
    }
    ByteBuffer frame = requireNonNull(response);
    response = null;
    var unusedCorrelationId = frame.getInt();
    return frame;
  }

  private void pollUntil(BooleanSupplier isDone, int withinMs) throws IOException {
    long deadlineNanos = System.nanoTime() + MILLISECONDS.toNanos(withinMs);
    selector.clearCompletedSends();
    while (!isDone.getAsBoolean()) {
      long leftMs = TimeUnit.NANOSECONDS.toMillis(deadlineNanos - System.nanoTime());
      if (isCancelled.getAsBoolean()) {
        throw ClientErrors.closed("client");
      } else if (leftMs <= 0) {
        throw new SocketTimeoutException(address + " gave no answer in " + withinMs + " ms");
      }
      selector.poll(leftMs);
      selector.completedReceives().forEach(received -> response = received.payload());
      ChannelState lost = selector.disconnected().get(ID);
      if (lost != null && lost.exception() != null) {
        throw ClientErrors.translate(lost.exception());
      } else if (lost != null) {
        boolean wasOpen = lost.state() != ChannelState.State.NOT_CONNECTED;
        throw new EOFException(
            address + (wasOpen ? " closed the connection" : " cannot be reached"));
      }
    }
  }
}
