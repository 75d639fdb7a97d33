package dev.millrace.kafka.net;

import dev.millrace.broker.ByteRate;
import dev.millrace.broker.ReadSizes;
import dev.millrace.broker.Throttle;
import dev.millrace.model.Complaints;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's requests, started and answered in order. Produce requests overlap. Any other request
 * runs alone, until its answer has left, so it sees what came before it and a client that never
 * reads holds one answer at most.
 */
final class Connection implements RawSocket.Listener, RequestMemory.Holder {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
  private static final Complaints COMPLAINTS = new Complaints(LOG);

  /** Reading goes on a little past what can be started, so that a client's close is noticed. */
  private static final int MAX_WAITING_BYTES = 16 << 10;

  private static final long MID_FRAME_TIMEOUT_MS = 30_000;

  /** So little that it may be read, or started, however short memory is. */
  private static final int LITTLE_BYTES = 4 << 10;

  private static final String USER_REMOVED = "its user was removed";

  private final RawSocket socket;
  private final Client client;
  private final Connections all;
  private final Frames frames;
  private final Output output;
  private final Exchanges inFlight;
  private final Throttle throttle;
  private final Stall stall = new Stall();
  private final long openedMs;
  private long unsentBytes;
  private long accountedBytes;
  private long lastActiveMs;
  private boolean runningAlone;
  private boolean isProven;
  private boolean reading = true;
  private boolean hasRoom = true;
  private boolean turnEndScheduled;
  private boolean closed;
  private boolean hungUp;

  /** Set by bad bytes. The requests before them are still answered. */
  private @Nullable String hangUpReason;

  Connection(RawSocket socket, Client client, Connections all) {
    this.socket = socket;
    this.client = client;
    this.all = all;
    frames = new Frames(socket.allocator(), all.maxFrameBytes(), client::isAuthenticated);
    output = new Output(socket, all.memory());
    inFlight = new Exchanges(all);
    throttle = all.newThrottle(this::scheduleTurnEnd);
    lastActiveMs = all.coarseNowMs();
    openedMs = lastActiveMs;
  }

  @Override
  public void onBytes(ByteBuf bytes) {
    if (hangUpReason != null || hungUp) {
      bytes.release();
      return;
    }
    lastActiveMs = all.coarseNowMs();
    stall.onReceived(bytes.readableBytes());
    try {
      frames.add(bytes);
    } catch (BadFrame bad) {
      hangUpReason = bad.getMessage();
    }
    advance();
  }

  @Override
  public int maxReadBytes() {
    RequestMemory memory = all.memory();
    if (!memory.isShort()) {
      return ReadSizes.MAX_BYTES;
    }
    if (!hasRoom) {
      return 0;
    }
    return Math.max(LITTLE_BYTES, memory.hasTurn(this) ? frames.missingBytes() : 0);
  }

  @Override
  public void onWritable() {
    stall.onProgress();
    scheduleTurnEnd();
  }

  /** Whole requests are still carried out: a producer with {@code acks=0} sends and then closes. */
  @Override
  public void onClosed() {
    if (!closed) {
      closed = true;
      all.remove(this);
      frames.dropPartial();
      client.closed(!hungUp && !all.isStopping());
      scheduleTurnEnd();
    }
  }

  @Override
  public void reconsider() {
    scheduleTurnEnd();
  }

  @Override
  public boolean isProven() {
    return isProven;
  }

  /** Writes the answers that are due, with one flush, and starts what had to wait for them. */
  void onTurnEnd() {
    turnEndScheduled = false;
    // A handler can see a removal before this loop is told of it.
    closeIfUserIsRemoved();
    boolean answeredAlone = false;
    for (Exchange next = inFlight.takeDue(); next != null; next = inFlight.takeDue()) {
      answeredAlone |= !next.isProduce();
      lastActiveMs = all.coarseNowMs();
      write(next);
    }
    if (closed || hungUp) {
      output.discard();
    }
    if (!output.isEmpty()) {
      send(answeredAlone);
    } else if (answeredAlone) {
      runningAlone = false;
    }
    advance();
  }

  void closeIfStalled(long nowMs, long idleTimeoutMs) {
    long quietMs = nowMs - lastActiveMs;
    boolean hoards = stall.isTooLong(awaited()) && accountedBytes > RequestMemory.ALLOWANCE_BYTES;
    if (!client.isAuthenticated() && nowMs - openedMs > all.loginTimeoutMs()) {
      hangUp("it did not authenticate within auth.timeout-ms");
    } else if (hoards && all.memory().isShort()) {
      hangUp("it has stalled while holding memory, which others need");
    } else if (reading && frames.isMidFrame() && quietMs > MID_FRAME_TIMEOUT_MS) {
      hangUp("it sent nothing for " + quietMs + " ms in the middle of a request");
    } else if (inFlight.isEmpty() && quietMs > idleTimeoutMs) {
      hangUp(null);
    }
  }

  void hangUp(@Nullable String reason) {
    if (!hungUp && !closed && reason != null) {
      COMPLAINTS.warn("Closing a connection from " + client.host() + ": " + reason);
    }
    hungUp = true;
    frames.dropAll();
    all.starts().leave(this);
    socket.close();
  }

  /**
   * What is under way gets no answer, because clients understand a failed login only as the answer
   * to a login. The exception is a user who may be removing itself.
   */
  void closeIfUserIsRemoved() {
    if (!all.isRemoved(client.principal())) {
      return;
    }
    if (inFlight.isChangingUsers() || client.identity().dismissal() != null) {
      client.identity().dismiss(USER_REMOVED);
    } else {
      hangUp(USER_REMOVED);
    }
  }

  private Stall.Awaited awaited() {
    if (unsentBytes > 0
        || throttle.isHolding()
        || !socket.isWritable()
        || (runningAlone && frames.heldBytes() > RequestMemory.ALLOWANCE_BYTES)) {
      return Stall.Awaited.READING_OF_ANSWER;
    }
    return reading && frames.isMidFrame() ? Stall.Awaited.REST_OF_REQUEST : Stall.Awaited.NOTHING;
  }

  private void send(boolean answeredAlone) {
    long bytes = output.memoryBytes();
    if (!answeredAlone && bytes <= RequestMemory.ALLOWANCE_BYTES) {
      output.send(null);
      return;
    }
    unsentBytes += bytes;
    all.memory().changeUnsent(bytes);
    output.send(() -> onSent(bytes, answeredAlone));
    if (unsentBytes > RequestMemory.ALLOWANCE_BYTES && all.memory().hasTooMuchUnsent()) {
      hangUp("it is not reading its answers, and others need the memory");
    }
  }

  private void onSent(long bytes, boolean answeredAlone) {
    runningAlone &= !answeredAlone;
    lastActiveMs = all.coarseNowMs();
    stall.onProgress();
    unsentBytes -= bytes;
    all.memory().changeUnsent(-bytes);
    boolean mayBeCounted = accountedBytes >= bytes;
    if (mayBeCounted || frames.peek() != null || hangUpReason != null) {
      scheduleTurnEnd();
    }
  }

  @SuppressWarnings("ReferenceEquality") // A marker.
  private void write(Exchange exchange) {
    if (exchange.answer().failed()) {
      // The answers before it still go out, as far as the socket takes them now.
      output.send(null);
      hangUp(describe(exchange.answer().cause()));
      return;
    }
    Answer answer = exchange.answer().result();
    try {
      if (!closed && !hungUp && answer != Answer.SILENCE) {
        output.frame(
            exchange.correlationId(), exchange.flexibleHeader(), exchange.flexibleBody(), answer);
      }
    } catch (RuntimeException e) {
      hangUp(describe(e));
    } finally {
      answer.discard();
    }
  }

  private void advance() {
    if (hangUpReason == null && client.identity().dismissal() != null) {
      hangUpReason = client.identity().dismissal();
      frames.dropAll();
    }
    startWaiting();
    if (hangUpReason != null && frames.peek() == null && inFlight.isEmpty() && !runningAlone) {
      hangUp(hangUpReason);
    }
    regulateReading();
  }

  private void startWaiting() {
    for (ByteBuf next = frames.peek(); next != null && mayStart(next); next = frames.peek()) {
      boolean isLittle = inFlight.isEmpty() && next.readableBytes() <= LITTLE_BYTES;
      if (!isLittle && Exchange.isProduce(next) && !all.starts().admit(this)) {
        return;
      }
      start(frames.take());
    }
    all.starts().leave(this);
  }

  private boolean mayStart(ByteBuf frame) {
    return !runningAlone
        && (closed || (socket.isWritable() && !isThrottled(frame)))
        && inFlight.hasRoomFor(frame);
  }

  /** For clients that ignore their throttle time, or that come by other connections. */
  private boolean isThrottled(ByteBuf frame) {
    ByteRate rate = all.rateOf(frame);
    return rate != null && throttle.holds(client.principal(), rate);
  }

  private void start(ByteBuf frame) {
    isProven |= frame.readableBytes() > RequestMemory.ALLOWANCE_BYTES;
    try {
      if (closed && Exchange.isFetch(frame)) {
        return; // It changes nothing, and nobody is left to read the answer.
      }
      Exchange exchange = Exchange.start(frame, client, all.apis());
      inFlight.add(exchange);
      runningAlone = !exchange.isProduce();
      exchange.answer().onComplete((answer, failure) -> scheduleTurnEnd());
    } catch (RuntimeException e) {
      LOG.debug("A request from {} could not be read", socket.remoteAddress(), e);
      hangUpReason = e instanceof BadFrame ? e.getMessage() : "a request is malformed: " + e;
      frames.dropAll();
    } finally {
      frame.release();
    }
  }

  private void regulateReading() {
    long held = frames.heldBytes() + inFlight.heldBytes() + unsentBytes;
    RequestMemory memory = all.memory();
    memory.change(held - accountedBytes);
    accountedBytes = held;
    if (closed) {
      memory.forget(this);
      return;
    }
    boolean onlyPartial =
        inFlight.isEmpty() && frames.peek() == null && !runningAlone && socket.isWritable();
    if (unsentBytes > 0 && inFlight.isEmpty() && frames.waitingBytes() <= LITTLE_BYTES) {
      // Unsent answers have a bound of their own, and the client may never read them.
      memory.endTurn(this);
    }
    hasRoom = memory.mayRead(this, held, onlyPartial ? frames.partialFrameBytes() : 0);
    boolean wanted = hasRoom && frames.waitingBytes() <= MAX_WAITING_BYTES && hangUpReason == null;
    if (wanted != reading) {
      reading = wanted;
      lastActiveMs = all.coarseNowMs();
      socket.setReading(wanted);
    }
  }

  private void scheduleTurnEnd() {
    if (!turnEndScheduled) {
      turnEndScheduled = true;
      all.atTurnEnd(this);
    }
  }

  private static String describe(Throwable failure) {
    if (failure instanceof BadFrame) {
      return String.valueOf(failure.getMessage());
    }
    LOG.error("A request failed", failure);
    return failure.toString();
  }
}
