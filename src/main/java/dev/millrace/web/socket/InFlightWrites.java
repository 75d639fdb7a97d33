package dev.millrace.web.socket;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Bounds the produce, commit and get requests that one socket has in flight. */
final class InFlightWrites {
  private static final int MAX_COUNT = 256;
  private static final long MAX_BYTES = 8 << 20;

  private final BooleanSupplier isUnderMemoryPressure;
  private int count;
  private long bytes;
  private @Nullable Promise<Void> room;

  InFlightWrites(BooleanSupplier isUnderMemoryPressure) {
    this.isUnderMemoryPressure = isUnderMemoryPressure;
  }

  /** Counts the write until it completes. The result completes when another may begin. */
  Future<Void> add(Future<?> write, int size) {
    count++;
    bytes += size;
    write.onComplete(unused -> remove(size));
    if (hasRoom()) {
      return Future.succeededFuture();
    }
    room = Promise.promise();
    return room.future();
  }

  long bytes() {
    return bytes;
  }

  private void remove(int size) {
    count--;
    bytes -= size;
    Promise<Void> awaited = room;
    if (awaited != null && hasRoom()) {
      room = null;
      awaited.complete();
    }
  }

  private boolean hasRoom() {
    return count < MAX_COUNT
        && bytes < MAX_BYTES
        && (bytes == 0 || !isUnderMemoryPressure.getAsBoolean());
  }
}
