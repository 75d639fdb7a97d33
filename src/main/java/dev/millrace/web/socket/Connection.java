package dev.millrace.web.socket;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bus.Clock;
import dev.millrace.bus.Loop;
import dev.millrace.security.Grant;
import dev.millrace.web.common.Backend;
import dev.millrace.web.socket.FrameReader.Incoming;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpConnection;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One WebSocket, below the meaning of its messages: it hands them to the session one at a time,
 * stops reading from a client that does not read its answers, pings, and closes.
 */
final class Connection implements Link.Listener, FrameReader.Listener {
  static final int GOING_AWAY = 1001;
  static final int POLICY_VIOLATION = 1008;
  private static final int PROTOCOL_ERROR = 1002;

  private static final long PING_AFTER_MS = 3000;
  private static final long SILENCE_MS = 8000;

  /** A reader that has stopped looks like a dead one, and only a group is harmed by the wait. */
  private static final long SILENCE_WHEN_FULL_MS = 60_000;

  private static final long CLOSING_MS = 1000;

  /** Pings are strewn among the records, so that a slow reader answers as it works through them. */
  private static final int BYTES_PER_PING = 128 << 10;

  private static final int MAX_BACKLOG_BYTES = 64 << 10;
  private static final int MAX_ANONYMOUS_MESSAGE_BYTES = 16 << 10;
  private static final int BYTES_PER_MESSAGE = 128;
  private static final byte[] NOTHING = {};

  private final Loop loop;
  private final Clock clock;
  private final Link link;
  private final FrameReader reader;
  private final Session session;
  private final Queue<Incoming> inbox = new ArrayDeque<>(2);
  private final Promise<Void> closed = Promise.promise();
  private long inboxBytes;
  private int busyBytes;
  private long unreadAnswerBytes;
  private byte @Nullable [] unansweredPing;
  private boolean isBusy;
  private boolean isOpen = true;
  private long heardMs;
  private long pingedMs;
  private long bytesSincePing;

  Connection(HttpConnection upgraded, Link.Group group, Backend backend, Clock clock, Grant grant) {
    this.clock = clock;
    loop = backend.loop();
    heardMs = clock.steadyMs();
    pingedMs = heardMs;
    reader = new FrameReader(backend.limits().requestBytes(), this);
    session = new Session(this, backend, grant, upgraded.remoteAddress().hostAddress());
    link = new Link(upgraded, group, this);
  }

  void reviewStanding() {
    session.standing().review();
  }

  @Override
  public int trustedBytes() {
    return session.standing().maySendMuch() ? Integer.MAX_VALUE : MAX_ANONYMOUS_MESSAGE_BYTES;
  }

  Future<Void> closed() {
    return closed.future();
  }

  boolean hasRoom() {
    return isOpen && link.hasRoom();
  }

  boolean isMemoryShort() {
    return link.isMemoryShort();
  }

  /** It is sent whether or not there is room, and holds further requests back if there is none. */
  void answer(byte[] json) {
    send(FrameReader.TEXT, json);
  }

  /** Only when there is room. */
  void sendRecords(RecordsMessage message) {
    link.send(message);
    countSent(message.bodyBytes() + BYTES_PER_MESSAGE);
  }

  /** Called about twice a second. */
  void checkPulse(long nowMs) {
    if (!isOpen) {
      return;
    }
    reportHeld();
    if (isBusy && inboxBytes > MAX_BACKLOG_BYTES) {
      // It is we who are not listening.
      heardMs = nowMs;
    }
    long silentMs = nowMs - heardMs;
    if (silentMs >= SILENCE_MS
        && (silentMs >= SILENCE_WHEN_FULL_MS || session.isInGroup() || hasRoom())) {
      link.close();
    } else if (silentMs >= PING_AFTER_MS && pingedMs <= heardMs) {
      pingedMs = nowMs;
      link.send(FrameReader.PING, NOTHING);
    }
  }

  /** Gives the client a moment to read the reason and agree. */
  void close(int status, String reason) {
    if (isOpen) {
      byte[] text = reason.getBytes(UTF_8);
      sendClose(ByteBuffer.allocate(2 + text.length).putShort((short) status).put(text).array());
      loop.after(CLOSING_MS, link::close);
    }
  }

  @Override
  public void onBytes(ByteBuffer bytes) {
    heardMs = clock.steadyMs();
    reader.read(bytes);
    reportHeld();
  }

  @Override
  public void onMessage(Incoming message) {
    // A client that finishes a message is keeping up, and goes to the back of those to evict.
    link.holdUnfinished(0);
    if (isOpen) {
      inbox.add(message);
      inboxBytes += message.bytes().length + BYTES_PER_MESSAGE;
      serve();
    }
  }

  @Override
  public void onControl(int opcode, byte[] payload) {
    if (opcode == FrameReader.CLOSE) {
      if (isOpen) {
        sendClose(Arrays.copyOf(payload, payload.length < 2 ? 0 : 2));
      }
      link.close();
    } else if (opcode == FrameReader.PING) {
      unansweredPing = payload;
      answerPing();
    }
  }

  @Override
  public void onViolation(String reason) {
    close(PROTOCOL_ERROR, reason);
  }

  @Override
  public void onRoom() {
    // A proxy can go on taking bytes for a dead client, so a member has to answer for itself.
    if (!session.isInGroup()) {
      heardMs = clock.steadyMs();
    }
    unreadAnswerBytes = 0;
    answerPing();
    serve();
    session.resume();
  }

  @Override
  public void onClosed() {
    isOpen = false;
    serve();
    closed.tryComplete();
  }

  /** What a client sent just before it closed still counts, a last commit above all. */
  private void serve() {
    while (!isBusy && !inbox.isEmpty() && (!isOpen || unreadAnswerBytes <= MAX_BACKLOG_BYTES)) {
      Incoming message = inbox.remove();
      inboxBytes -= message.bytes().length + BYTES_PER_MESSAGE;
      isBusy = true;
      busyBytes = message.bytes().length;
      Future<?> ready = session.handle(message);
      isBusy = !ready.isComplete();
      if (isBusy) {
        ready.onComplete(
            unused -> {
              isBusy = false;
              serve();
            });
      }
    }
    link.setReading(inboxBytes <= MAX_BACKLOG_BYTES);
    reportHeld();
    if (!isOpen && !isBusy) {
      session.close();
    }
  }

  private void reportHeld() {
    link.holdUnfinished(
        reader.heldBytes() + inboxBytes + (isBusy ? busyBytes : 0) + session.bytesBeingWritten());
  }

  /** Of many pings only the last needs an answer. */
  private void answerPing() {
    if (unansweredPing != null && unreadAnswerBytes <= MAX_BACKLOG_BYTES) {
      send(FrameReader.PONG, unansweredPing);
      unansweredPing = null;
    }
  }

  private void sendClose(byte[] payload) {
    link.send(FrameReader.CLOSE, payload);
    isOpen = false;
    serve();
  }

  private void send(int opcode, byte[] payload) {
    if (isOpen) {
      unreadAnswerBytes += link.hasRoom() ? 0 : payload.length + BYTES_PER_MESSAGE;
      link.send(opcode, payload);
      countSent(payload.length);
    }
  }

  private void countSent(int bytes) {
    bytesSincePing += bytes;
    if (bytesSincePing >= BYTES_PER_PING) {
      bytesSincePing = 0;
      link.send(FrameReader.PING, NOTHING);
    }
  }
}
