package dev.millrace.stream;

import dev.millrace.bus.Loop;
import java.util.Collection;
import java.util.List;

/**
 * Tells a sink how far its cursors have come past records that it was not shown: at once after a
 * quiet spell, and else a few times a second, since each time costs a write to a socket.
 */
final class Progress {
  private static final long INTERVAL_MS = 200;

  private final Loop loop;
  private final Sink sink;
  private final Collection<Cursor> cursors;
  private long quietUntilMs;
  private boolean scheduled;
  private boolean awaitsRoom;

  /** {@code cursors} is a live view of the subscription's. */
  Progress(Loop loop, Sink sink, Collection<Cursor> cursors) {
    this.loop = loop;
    this.sink = sink;
    this.cursors = cursors;
    quietUntilMs = loop.steadyMs();
  }

  void report(Cursor cursor, boolean isUrgent) {
    if (cursor.reported == cursor.offset) {
      return;
    }
    long nowMs = loop.steadyMs();
    if (isUrgent || (!scheduled && nowMs >= quietUntilMs)) {
      quietUntilMs = nowMs + INTERVAL_MS;
      send(cursor);
    } else if (!scheduled) {
      scheduled = true;
      loop.after(
          quietUntilMs - nowMs,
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
    quietUntilMs = loop.steadyMs() + INTERVAL_MS;
    List.copyOf(cursors).forEach(this::send);
  }

  private void send(Cursor cursor) {
    if (cursor.reported == cursor.offset) {
      return;
    }
    if (sink.room() == 0) {
      awaitsRoom = true;
    } else {
      cursor.reported = cursor.offset;
      sink.progress(cursor.partition.index(), cursor.offset);
    }
  }
}
