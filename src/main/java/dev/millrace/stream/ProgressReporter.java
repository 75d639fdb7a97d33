package dev.millrace.stream;

import dev.millrace.bus.Loop;
import java.util.Collection;
import java.util.List;

/**
 * Tells a sink how far its cursors have advanced past records that were not delivered, and on how
 * many the filter could not be evaluated. Each report costs a socket write, so a cursor that is
 * catching up reports a few times a second, and a live one only in a {@link PositionSweeper}'s
 * pass.
 */
final class ProgressReporter {
  private static final long INTERVAL_MS = 200;

  private final Loop loop;
  private final SubscriptionSink sink;
  private final Collection<PartitionCursor> cursors;
  private long nextReportMs;
  private boolean scheduled;
  private boolean awaitsRoom;
  private long unevaluated;
  private long reportedUnevaluated;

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

  /** Reports the cursors that have had no report since the last sweep. Returns how many. */
  int sweep() {
    int sent = 0;
    for (PartitionCursor cursor : List.copyOf(cursors)) {
      cursor.syncWithFeed();
      if (unevaluated != reportedUnevaluated && sink.room() > 0) {
        reportUnevaluated(cursor);
        sent++;
      }
      if (!cursor.takeRecentlyReported() && !cursor.isReported()) {
        send(cursor);
        sent++;
      }
    }
    return sent;
  }

  void addUnevaluated(int count) {
    unevaluated += count;
  }

  /** Call only when the sink has room. */
  void reportUnevaluated(PartitionCursor cursor) {
    if (unevaluated != reportedUnevaluated) {
      reportedUnevaluated = unevaluated;
      sink.onUnevaluated(cursor.index(), cursor.reportedOffset(), unevaluated);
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
      reportUnevaluated(cursor);
      cursor.markReported();
      sink.onProgress(cursor.index(), cursor.offset());
    }
  }
}
