package dev.millrace.web.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.millrace.bus.Clock;
import dev.millrace.bus.Loop;
import dev.millrace.security.Authentication;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.socket.WebSocketFrameReader.InboundMessage;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpConnection;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One WebSocket, below the meaning of its messages. Hands them to the session one at a time, stops
 * reading from a client that does not read its responses, pings, and closes.
 */
final class WebSocketConnection
    implements SocketOutput, WebSocketTransport.Listener, WebSocketFrameReader.Listener {
  static final int GOING_AWAY = 1001;
  private static final int POLICY_VIOLATION = 1008;
  private static final int MAX_STATUS = 4999;

  private static final long PING_AFTER_MS = 3000;
  private static final long IDLE_TIMEOUT_MS = 8000;

  /**
   * A client that has stopped reading looks like a dead one. Only a group is harmed by waiting for
   * it, so other clients get this longer timeout.
   */
  private static final long IDLE_TIMEOUT_WHEN_FULL_MS = 60_000;

  private static final long CLOSE_TIMEOUT_MS = 1000;

  /**
   * Pings are interleaved with the records, so that a slow reader sends pongs as it works through
   * them.
   */
  private static final int BYTES_PER_PING = 128 << 10;

  private static final int MAX_BACKLOG_BYTES = 64 << 10;
  private static final int MAX_ANONYMOUS_MESSAGE_BYTES = 16 << 10;
  private static final int BYTES_PER_MESSAGE = 128;
  private static final byte[] EMPTY = {};

  private final Loop loop;
  private final Clock clock;
  private final WebSocketTransport transport;
  private final WebSocketFrameReader reader;
  private final SocketSession session;
  private final Queue<InboundMessage> pendingMessages = new ArrayDeque<>(2);
  private final Promise<Void> closed = Promise.promise();
  private long inboxBytes;
  private int busyBytes;
  private long unreadResponseBytes;
  private byte @Nullable [] pendingPing;
  private boolean isBusy;
  private boolean isOpen = true;
  private long lastReceivedMs;
  private long lastPingMs;
  private long bytesSincePing;

  /** Shifts the later pings once, or sockets with the same records would all answer together. */
  private long pingShiftBytes;

  WebSocketConnection(
      HttpConnection upgraded,
      WebSocketTransport.FlushBatch flushBatch,
      WebBackend backend,
      Clock clock,
      Authentication authentication,
      String host) {
    this.clock = clock;
    loop = backend.loop();
    lastReceivedMs = clock.monotonicMs();
    lastPingMs = lastReceivedMs;
    pingShiftBytes = Math.floorMod(loop.randomLong(), BYTES_PER_PING);
    reader = new WebSocketFrameReader(backend.limits().requestBytes(), this);
    session = new SocketSession(this, backend, authentication, host);
    transport = new WebSocketTransport(upgraded, flushBatch, this);
  }

  void revalidateIdentity() {
    session.identity().revalidate();
  }

  @Override
  public int currentLimitBytes() {
    return session.identity().maySendLargeMessages()
        ? Integer.MAX_VALUE
        : MAX_ANONYMOUS_MESSAGE_BYTES;
  }

  Future<Void> closed() {
    return closed.future();
  }

  @Override
  public boolean hasRoom() {
    return isOpen && transport.hasRoom();
  }

  @Override
  public boolean isUnderMemoryPressure() {
    return transport.isUnderMemoryPressure();
  }

  @Override
  public void respond(byte[] json) {
    send(WebSocketFrameReader.TEXT, json);
  }

  @Override
  public void sendRecords(RecordsMessage message) {
    transport.send(message);
    countSent(message.bodyBytes() + BYTES_PER_MESSAGE);
  }

  @Override
  public void closeForPolicyViolation(String reason) {
    close(POLICY_VIOLATION, reason);
  }

  /** Called about twice a second. */
  void checkLiveness(long nowMs) {
    if (!isOpen) {
      return;
    }
    reportInboundBytes();
    if (isBusy && inboxBytes > MAX_BACKLOG_BYTES) {
      // The server has paused reading, so the silence is not the client's.
      lastReceivedMs = nowMs;
    }
    long idleMs = nowMs - lastReceivedMs;
    if (idleMs >= IDLE_TIMEOUT_MS
        && (idleMs >= IDLE_TIMEOUT_WHEN_FULL_MS || session.isInGroup() || hasRoom())) {
      transport.close();
    } else if (idleMs >= PING_AFTER_MS && lastPingMs <= lastReceivedMs) {
      lastPingMs = nowMs;
      transport.send(WebSocketFrameReader.PING, EMPTY);
    }
  }

  /** Gives the client a moment to read the reason and acknowledge the close. */
  void close(int status, String reason) {
    if (isOpen) {
      byte[] text = reason.getBytes(UTF_8);
      sendClose(ByteBuffer.allocate(2 + text.length).putShort((short) status).put(text).array());
      loop.after(CLOSE_TIMEOUT_MS, transport::close);
    }
  }

  @Override
  public void onBytes(ByteBuffer bytes) {
    lastReceivedMs = clock.monotonicMs();
    reader.read(bytes);
    reportInboundBytes();
  }

  @Override
  public void onMessage(InboundMessage message) {
    // A client that finishes a message is keeping up, so it goes to the back of the eviction order.
    transport.reportInboundBytes(0);
    if (isOpen) {
      pendingMessages.add(message);
      inboxBytes += message.bytes().length + BYTES_PER_MESSAGE;
      processInbox();
    }
  }

  @Override
  public void onControl(int opcode, byte[] payload) {
    if (opcode == WebSocketFrameReader.CLOSE) {
      if (isOpen) {
        answerClose(payload);
      }
      transport.close();
    } else if (opcode == WebSocketFrameReader.PING) {
      pendingPing = payload;
      sendPong();
    }
  }

  @Override
  public void onViolation(int status, String reason) {
    close(status, reason);
  }

  @Override
  public void onRoom() {
    // A proxy can go on accepting bytes for a dead client, so for a group member only received
    // bytes prove liveness.
    if (!session.isInGroup()) {
      lastReceivedMs = clock.monotonicMs();
    }
    unreadResponseBytes = 0;
    sendPong();
    processInbox();
    session.resume();
  }

  @Override
  public void onClosed() {
    isOpen = false;
    processInbox();
    closed.tryComplete();
  }

  /** Messages that arrived just before the close are still handled, above all a last commit. */
  private void processInbox() {
    while (!isBusy
        && !pendingMessages.isEmpty()
        && (!isOpen || unreadResponseBytes <= MAX_BACKLOG_BYTES)) {
      InboundMessage message = pendingMessages.remove();
      inboxBytes -= message.bytes().length + BYTES_PER_MESSAGE;
      isBusy = true;
      busyBytes = message.bytes().length;
      Future<?> ready = session.handle(message);
      isBusy = !ready.isComplete();
      if (isBusy) {
        ready.onComplete(
            unused -> {
              isBusy = false;
              processInbox();
            });
      }
    }
    transport.setReading(inboxBytes <= MAX_BACKLOG_BYTES);
    reportInboundBytes();
    if (!isOpen && !isBusy) {
      session.close();
    }
  }

  private void reportInboundBytes() {
    transport.reportInboundBytes(
        reader.bufferedBytes()
            + inboxBytes
            + (isBusy ? busyBytes : 0)
            + session.bytesBeingWritten());
  }

  /** Of several pings, only the last needs a pong. */
  private void sendPong() {
    if (pendingPing != null && unreadResponseBytes <= MAX_BACKLOG_BYTES) {
      send(WebSocketFrameReader.PONG, pendingPing);
      pendingPing = null;
    }
  }

  /** A close frame is empty, or has a status that may be sent and a reason in UTF-8. */
  private void answerClose(byte[] payload) {
    int status = payload.length < 2 ? 0 : Short.toUnsignedInt(ByteBuffer.wrap(payload).getShort());
    if (payload.length == 0) {
      sendClose(EMPTY);
    } else if (!WebSocketCloseStatus.isValidStatusCode(status) || status > MAX_STATUS) {
      close(WebSocketFrameReader.PROTOCOL_ERROR, "The close frame has no valid status");
    } else if (!Utf8.isWellFormed(payload, 2, payload.length - 2)) {
      close(WebSocketFrameReader.INVALID_DATA, "A close reason must be UTF-8");
    } else {
      sendClose(Arrays.copyOf(payload, 2));
    }
  }

  private void sendClose(byte[] payload) {
    transport.send(WebSocketFrameReader.CLOSE, payload);
    isOpen = false;
    processInbox();
  }

  private void send(int opcode, byte[] payload) {
    if (isOpen) {
      unreadResponseBytes += transport.hasRoom() ? 0 : payload.length + BYTES_PER_MESSAGE;
      transport.send(opcode, payload);
      countSent(payload.length);
    }
  }

  private void countSent(int bytes) {
    bytesSincePing += bytes;
    if (bytesSincePing >= BYTES_PER_PING) {
      bytesSincePing = pingShiftBytes;
      pingShiftBytes = 0;
      transport.send(WebSocketFrameReader.PING, EMPTY);
    }
  }
}
