package dev.millrace.stream.live;

import dev.millrace.stream.render.Selection;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * One subscriber as the feeds see it. All its partitions are served in one turn, so that their
 * records leave in one socket write.
 */
public final class LiveReader {
  private final Selection selection;

  /** The followers that have records waiting. Not empty while the reader is in the send queue. */
  private final Queue<Follower> pending = new ArrayDeque<>(1);

  public LiveReader(Selection selection) {
    this.selection = selection;
  }

  Selection selection() {
    return selection;
  }

  /** Returns whether the reader had nothing waiting before. */
  boolean addPending(Follower follower) {
    pending.add(follower);
    return pending.size() == 1;
  }

  void send() {
    while (!pending.isEmpty()) {
      pending.remove().send();
    }
  }
}
