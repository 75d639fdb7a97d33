package dev.millrace.kafka.net;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.kafka.common.message.ApiMessageType;
import org.jspecify.annotations.Nullable;

/** One connection's requests that have been started and not yet answered, in order. */
final class Exchanges {
  private static final int MAX_COUNT = 256;
  private static final int MAX_BYTES = 8 << 20;

  private final Connections all;
  private final Queue<Exchange> started = new ArrayDeque<>(2);
  private long heldBytes;

  Exchanges(Connections all) {
    this.all = all;
  }

  boolean isEmpty() {
    return started.isEmpty();
  }

  long heldBytes() {
    return heldBytes;
  }

  boolean isChangingUsers() {
    Exchange oldest = started.peek();
    return oldest != null && oldest.call() == ApiMessageType.ALTER_USER_SCRAM_CREDENTIALS;
  }

  /** Only Produce requests overlap. */
  boolean hasRoomFor(ByteBuf frame) {
    return started.isEmpty()
        || (Exchange.isProduce(frame) && started.size() < MAX_COUNT && heldBytes < MAX_BYTES);
  }

  void add(Exchange exchange) {
    started.add(exchange);
    heldBytes += exchange.heldBytes();
    all.starts().onStarted(exchange.producingBytes());
    all.countRequest();
  }

  /** Takes the oldest, if its answer is ready. */
  @Nullable Exchange takeDue() {
    Exchange next = started.peek();
    if (next == null || !next.answer().isComplete()) {
      return null;
    }
    started.remove();
    heldBytes -= next.heldBytes();
    all.starts().onFinished(next.producingBytes());
    all.times().record(next.call(), System.nanoTime() - next.startNanos());
    return next;
  }
}
