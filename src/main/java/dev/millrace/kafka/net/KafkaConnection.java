package dev.millrace.kafka.net;

import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.broker.quota.ClientThrottle;
import dev.millrace.kafka.protocol.AuthenticationState;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.net.CappedRecvAllocator;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's requests, started and answered in order. Produce requests are pipelined. Any other
 * request runs exclusively, until its response has been sent, so it sees what came before it, and a
 * client that never reads holds one response at most.
 */
final class KafkaConnection implements RawSocket.Listener, RequestMemory.Holder {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaConnection.class);
  private static final RateLimitedLog WARNINGS = new RateLimitedLog(LOG);

  /** Reading goes on a little past what can be started, so that a client's close is noticed. */
  private static final int MAX_WAITING_BYTES = 16 << 10;

  private static final long MID_FRAME_TIMEOUT_MS = 30_000;

  /** So small that it may be read, or started, however short memory is. */
  private static final int SMALL_BYTES = 4 << 10;

  private final RawSocket socket;
  private final ClientSession client;
  private final KafkaConnections connections;
  private final FrameDecoder frames;
  private final ResponseBuffer output;
  private final InFlightRequests inFlight;
  private final ClientThrottle throttle;
  private final StallDetector stallDetector = new StallDetector();
  private final long openedMs;
  private long unsentBytes;
  private long accountedBytes;
  private long lastActiveMs;
  private boolean hasSentBytes;
  private boolean runningExclusive;
  private boolean hasSentLargeFrame;
  private boolean reading = true;
  private boolean hasRoom = true;
  private boolean turnEndScheduled;
  private boolean closed;
  private boolean disconnected;

  /** Set by a fatal request. The requests before that one are still answered. */
  private @Nullable String disconnectReason;

  KafkaConnection(RawSocket socket, ClientSession client, KafkaConnections connections) {
    this.socket = socket;
    this.client = client;
    this.connections = connections;
    frames =
        new FrameDecoder(socket.allocator(), connections.maxFrameBytes(), client::isAuthenticated);
    output = new ResponseBuffer(socket, connections.memory());
    inFlight = new InFlightRequests(connections);
    throttle = connections.newThrottle(this::scheduleTurnEnd);
    lastActiveMs = connections.coarseNowMs();
    openedMs = lastActiveMs;
  }

  @Override
  public void onBytes(ByteBuf bytes) {
    if (disconnectReason != null || disconnected) {
      bytes.release();
      return;
    }
    if (!hasSentBytes && !socket.peerChain().isEmpty()) {
      connections.logInByCertificate(client, socket.peerChain());
    }
    hasSentBytes = true;
    lastActiveMs = connections.coarseNowMs();
    stallDetector.onReceived(bytes.readableBytes());
    try {
      frames.add(bytes);
    } catch (FatalRequestException bad) {
      disconnectReason = bad.getMessage();
    }
    advance();
  }

  @Override
  public int maxReadBytes() {
    RequestMemory memory = connections.memory();
    if (!memory.isShort()) {
      return CappedRecvAllocator.MAX_BYTES;
    }
    if (!hasRoom) {
      return 0;
    }
    return Math.max(SMALL_BYTES, memory.hasPermit(this) ? frames.missingBytes() : 0);
  }

  @Override
  public void onWritable() {
    stallDetector.onProgress();
    scheduleTurnEnd();
  }

  /**
   * Complete requests are still carried out: a producer with {@code acks=0} sends and then closes.
   */
  @Override
  public void onClosed() {
    if (!closed) {
      closed = true;
      connections.remove(this);
      frames.dropPartial();
      client.markClosed(!disconnected && !connections.isStopping());
      scheduleTurnEnd();
    }
  }

  @Override
  public void retry() {
    scheduleTurnEnd();
  }

  @Override
  public boolean hasSentLargeFrame() {
    return hasSentLargeFrame;
  }

  /**
   * Writes the completed responses, with one flush, and starts the requests that waited for them.
   */
  void onTurnEnd() {
    turnEndScheduled = false;
    // A handler can see a user's removal before this loop is notified of it.
    closeIfLoginHasEnded();
    boolean completedExclusive = false;
    for (InFlightRequest next = inFlight.pollCompleted();
        next != null;
        next = inFlight.pollCompleted()) {
      completedExclusive |= !next.isProduce();
      lastActiveMs = connections.coarseNowMs();
      write(next);
    }
    if (closed || disconnected) {
      output.discard();
    }
    if (!output.isEmpty()) {
      send(completedExclusive);
    } else if (completedExclusive) {
      runningExclusive = false;
    }
    advance();
  }

  void closeIfStalled(long nowMs, long idleTimeoutMs) {
    long quietMs = nowMs - lastActiveMs;
    boolean holdsMemory =
        stallDetector.isTooLong(awaited()) && accountedBytes > RequestMemory.ALLOWANCE_BYTES;
    if (!client.isAuthenticated() && nowMs - openedMs > connections.loginTimeoutMs()) {
      disconnect("it did not authenticate within auth.timeout-ms");
    } else if (holdsMemory && connections.memory().isShort()) {
      disconnect("it has stalled while holding memory, which others need");
    } else if (reading && frames.isMidFrame() && quietMs > MID_FRAME_TIMEOUT_MS) {
      disconnect("it sent nothing for " + quietMs + " ms in the middle of a request");
    } else if (inFlight.isEmpty() && quietMs > idleTimeoutMs) {
      disconnect(null);
    }
  }

  void disconnect(@Nullable String reason) {
    if (!disconnected && !closed && reason != null) {
      WARNINGS.warn("Closing a connection from " + client.host() + ": " + reason);
    }
    disconnected = true;
    frames.dropAll();
    connections.produceAdmission().leave(this);
    socket.close();
  }

  /**
   * Requests in flight get no response, because clients understand an authentication error only in
   * response to a login. The exceptions are a user who may be ending its own login, and writes that
   * began before an expiry, which their producer would otherwise repeat.
   */
  void closeIfLoginHasEnded() {
    String reason = connections.whyLoginHasEnded(client);
    if (reason == null) {
      return;
    }
    AuthenticationState authentication = client.authentication();
    boolean hasExpired = authentication.hasExpired(0);
    if (inFlight.isEndingLogins()
        || (hasExpired && inFlight.isProducing())
        || authentication.closeReason() != null) {
      authentication.closeAfterResponse(reason);
    } else {
      // Clients re-authenticate only when they have something to send, so an idle expiry is usual.
      disconnect(hasExpired && inFlight.isEmpty() ? null : reason);
    }
  }

  private StallDetector.Awaited awaited() {
    if (unsentBytes > 0
        || throttle.isThrottled()
        || !socket.isWritable()
        || (runningExclusive && frames.heldBytes() > RequestMemory.ALLOWANCE_BYTES)) {
      return StallDetector.Awaited.READING_OF_RESPONSE;
    }
    return reading && frames.isMidFrame()
        ? StallDetector.Awaited.REST_OF_REQUEST
        : StallDetector.Awaited.NOTHING;
  }

  private void send(boolean completedExclusive) {
    long bytes = output.memoryBytes();
    if (!completedExclusive && bytes <= RequestMemory.ALLOWANCE_BYTES) {
      output.send(null);
      return;
    }
    unsentBytes += bytes;
    connections.memory().addUnsentBytes(bytes);
    output.send(() -> onSent(bytes, completedExclusive));
    if (unsentBytes > RequestMemory.ALLOWANCE_BYTES && connections.memory().hasTooMuchUnsent()) {
      disconnect("it is not reading its answers, and others need the memory");
    }
  }

  private void onSent(long bytes, boolean completedExclusive) {
    runningExclusive &= !completedExclusive;
    lastActiveMs = connections.coarseNowMs();
    stallDetector.onProgress();
    unsentBytes -= bytes;
    connections.memory().addUnsentBytes(-bytes);
    boolean mayBeAccounted = accountedBytes >= bytes;
    if (mayBeAccounted || frames.peek() != null || disconnectReason != null) {
      scheduleTurnEnd();
    }
  }

  @SuppressWarnings("ReferenceEquality") // NO_RESPONSE is a sentinel.
  private void write(InFlightRequest request) {
    if (request.response().failed()) {
      // Earlier responses still go out, as far as the socket takes them at once.
      output.send(null);
      disconnect(describe(request.response().cause()));
      return;
    }
    ResponseBody body = request.response().result();
    try {
      if (!closed && !disconnected && body != ResponseBody.NO_RESPONSE) {
        output.writeFrame(
            request.correlationId(), request.flexibleHeader(), request.flexibleBody(), body);
      }
    } catch (RuntimeException e) {
      disconnect(describe(e));
    } finally {
      body.discard();
    }
  }

  private void advance() {
    if (disconnectReason == null && client.authentication().closeReason() != null) {
      disconnectReason = client.authentication().closeReason();
      frames.dropAll();
    }
    startWaiting();
    if (disconnectReason != null
        && frames.peek() == null
        && inFlight.isEmpty()
        && !runningExclusive) {
      disconnect(disconnectReason);
    }
    updateReadInterest();
  }

  private void startWaiting() {
    for (ByteBuf next = frames.peek(); next != null && mayStart(next); next = frames.peek()) {
      boolean isSmall = inFlight.isEmpty() && next.readableBytes() <= SMALL_BYTES;
      if (!isSmall
          && InFlightRequest.isProduce(next)
          && !connections.produceAdmission().admit(this)) {
        return;
      }
      start(frames.take());
    }
    connections.produceAdmission().leave(this);
  }

  private boolean mayStart(ByteBuf frame) {
    return !runningExclusive
        && (closed || (socket.isWritable() && !isThrottled(frame)))
        && inFlight.hasRoomFor(frame);
  }

  /** For clients that ignore their throttle time, or that open further connections. */
  private boolean isThrottled(ByteBuf frame) {
    ByteRateQuota quota = connections.quotaOf(frame);
    return quota != null && throttle.maybeThrottle(client.principal(), client.clientId(), quota);
  }

  private void start(ByteBuf frame) {
    hasSentLargeFrame |= frame.readableBytes() > RequestMemory.ALLOWANCE_BYTES;
    try {
      if (closed && InFlightRequest.isRead(frame)) {
        return; // A read changes nothing, and nobody is left to take it.
      }
      InFlightRequest request = InFlightRequest.start(frame, client, connections.apis());
      inFlight.add(request);
      runningExclusive = !request.isProduce();
      request.response().onComplete((body, failure) -> scheduleTurnEnd());
    } catch (RuntimeException e) {
      LOG.debug("A request from {} could not be read", socket.remoteAddress(), e);
      disconnectReason =
          e instanceof FatalRequestException ? e.getMessage() : "a request is malformed: " + e;
      frames.dropAll();
    } finally {
      frame.release();
    }
  }

  private void updateReadInterest() {
    long held = frames.heldBytes() + inFlight.heldBytes() + unsentBytes;
    RequestMemory memory = connections.memory();
    memory.addUsedBytes(held - accountedBytes);
    accountedBytes = held;
    if (closed) {
      memory.remove(this);
      return;
    }
    boolean onlyPartial =
        inFlight.isEmpty() && frames.peek() == null && !runningExclusive && socket.isWritable();
    if (unsentBytes > 0 && inFlight.isEmpty() && frames.waitingBytes() <= SMALL_BYTES) {
      // Unsent responses have a bound of their own, and the client may never read them.
      memory.releasePermit(this);
    }
    hasRoom = memory.mayRead(this, held, onlyPartial ? frames.partialFrameBytes() : 0);
    boolean wanted =
        hasRoom && frames.waitingBytes() <= MAX_WAITING_BYTES && disconnectReason == null;
    if (wanted != reading) {
      reading = wanted;
      lastActiveMs = connections.coarseNowMs();
      socket.setReading(wanted);
    }
  }

  private void scheduleTurnEnd() {
    if (!turnEndScheduled) {
      turnEndScheduled = true;
      connections.atTurnEnd(this);
    }
  }

  private static String describe(Throwable failure) {
    if (failure instanceof FatalRequestException) {
      return String.valueOf(failure.getMessage());
    }
    LOG.error("A request failed", failure);
    return failure.toString();
  }
}
