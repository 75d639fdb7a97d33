package dev.millrace.stream.live;

import dev.millrace.stream.render.RenderedRecords;

/** A live reader's place in one partition of a feed. Use on the feed's loop only. */
public final class Follower {
  public interface Listener {
    /**
     * Offers the next records, which may overlap the reader's offset. Nothing between its offset
     * and them is for it. They are not offered again, so a reader that cannot take them all must
     * {@link #cancel} and catch up.
     */
    void onRecords(RenderedRecords rendered);

    /**
     * The follower is cancelled, and its reader must catch up from {@code position} or its own
     * offset, whichever is higher.
     */
    void onDetached(long position);
  }

  private final Outbox outbox;
  private final LiveReader reader;
  private final Listener listener;

  /** The first link that this follower has not taken. */
  private Outbox.Link untaken;

  /** Its place among the outbox's followers, or -1 once it is cancelled. */
  int slot;

  Follower(Outbox outbox, Outbox.Link untaken, LiveReader reader, Listener listener) {
    this.outbox = outbox;
    this.untaken = untaken;
    this.reader = reader;
    this.listener = listener;
  }

  /**
   * Every record below this offset that is for the reader has been offered to it. Not after {@link
   * #cancel}.
   */
  public long position() {
    RenderedRecords waiting = untaken.records();
    return waiting == null ? outbox.position() : waiting.from();
  }

  public void cancel() {
    if (slot >= 0) {
      outbox.remove(this, untaken);
    }
  }

  LiveReader reader() {
    return reader;
  }

  void send() {
    if (slot < 0) {
      return;
    }
    for (RenderedRecords rendered : outbox.recordsFrom(untaken)) {
      listener.onRecords(rendered);
      if (slot < 0) {
        return;
      }
    }
    untaken = outbox.markServed(this, untaken);
  }

  void detach() {
    if (slot >= 0) {
      long position = position();
      cancel();
      listener.onDetached(position);
    }
  }
}
