package dev.millrace.kafka.net;

import dev.millrace.kafka.protocol.ApiType;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One connection's requests that have been started and not yet answered, in order. */
final class InFlightRequests {
  private static final int MAX_COUNT = 256;
  private static final int MAX_BYTES = 8 << 20;

  private final KafkaConnections connections;
  private final Queue<InFlightRequest> started = new ArrayDeque<>(2);
  private long heldBytes;

  InFlightRequests(KafkaConnections connections) {
    this.connections = connections;
  }

  boolean isEmpty() {
    return started.isEmpty();
  }

  long heldBytes() {
    return heldBytes;
  }

  boolean isEndingLogins() {
    InFlightRequest oldest = started.peek();
    return oldest != null
        && (oldest.apiType() == ApiType.ALTER_USER_SCRAM_CREDENTIALS
            || oldest.apiType() == ApiType.REVOKE_TOKEN);
  }

  boolean isProducing() {
    InFlightRequest oldest = started.peek();
    return oldest != null && oldest.isProduce();
  }

  /** Only Produce requests are pipelined. */
  boolean hasRoomFor(ByteBuf frame) {
    return started.isEmpty()
        || (InFlightRequest.isProduce(frame)
            && started.size() < MAX_COUNT
            && heldBytes < MAX_BYTES);
  }

  void add(InFlightRequest request) {
    started.add(request);
    heldBytes += request.heldBytes();
    connections.produceAdmission().onStarted(request.produceBytes());
    connections.countRequest();
  }

  /** Removes and returns the oldest request, if its response is ready. */
  @Nullable InFlightRequest pollCompleted() {
    InFlightRequest next = started.peek();
    if (next == null || !next.response().isComplete()) {
      return null;
    }
    started.remove();
    heldBytes -= next.heldBytes();
    connections.produceAdmission().onFinished(next.produceBytes());
    connections.latencies().record(next.apiType(), System.nanoTime() - next.startNanos());
    return next;
  }
}
