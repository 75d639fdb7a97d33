package dev.millrace.stream;

import dev.millrace.bus.Loop;
import java.util.Collection;
import java.util.List;

/**
 * Reports to a sink how far its cursors have advanced past records that were not delivered: at once
 * after an idle period, and otherwise a few times a second, since each report costs a socket write.
 */
final class ProgressReporter {
  private static final long INTERVAL_MS = 200;

  private final Loop loop;
  private final SubscriptionSink sink;
  private final Collection<PartitionCursor> cursors;
  private long nextReportMs;
  private boolean scheduled;
  private boolean awaitsRoom;

  /** {@code cursors} must be a view that follows the subscription's assignment. */
  ProgressReporter(Loop loop, SubscriptionSink sink, Collection<PartitionCursor> cursors) {
    this.loop = loop;
    this.sink = sink;
    this.cursors = cursors;
    nextReportMs = loop.monotonicMs();
  }

  void report(PartitionCursor cursor, boolean isUrgent) {
    if (cursor.isReported()) {
      return;
    }
    long nowMs = loop.monotonicMs();
    if (isUrgent || (!scheduled && nowMs >= nextReportMs)) {
      nextReportMs = nowMs + INTERVAL_MS;
      send(cursor);
    } else if (!scheduled) {
      scheduled = true;
      loop.after(
          nextReportMs - nowMs,
          () -> {
            scheduled = false;
            sendAll();
          });
    }
  }

  void resume() {
    if (awaitsRoom && sink.room() > 0) {
      sendAll();
    }
  }

  private void sendAll() {
    awaitsRoom = false;
    nextReportMs = loop.monotonicMs() + INTERVAL_MS;
    List.copyOf(cursors).forEach(this::send);
  }

  private void send(PartitionCursor cursor) {
    if (cursor.isReported()) {
      return;
    }
    if (sink.room() == 0) {
      awaitsRoom = true;
    } else {
      cursor.markReported();
      sink.onProgress(cursor.partition().index(), cursor.offset());
    }
  }
}
