package dev.millrace.stream.live;

import static java.util.Objects.requireNonNull;

import dev.millrace.stream.render.RenderedRecords;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one audience has yet to be sent from one partition. The records form a chain in which each
 * follower holds its own place, and a link is cut once the last follower has taken it. Left whole,
 * one dead link in the old generation would make the collector copy all later ones.
 */
final class Outbox {
  /** The last link of a chain is empty, and is filled by the next append. */
  static final class Link {
    private @Nullable RenderedRecords records;
    private @Nullable Link next;

    /** How many followers are to take this link next. */
    private int followers;

    // Followers that were last served together get the same bytes.
    private @Nullable Link mergedUpTo;
    private List<RenderedRecords> merged = List.of();

    @Nullable RenderedRecords records() {
      return records;
    }
  }

  private final LiveFeed feed;
  private final Audience audience;
  private final FeedPartition partition;

  /** The first {@link #waitingCount} have records to take, and are in the send queue. */
  private final List<Follower> followers = new ArrayList<>(1);

  private int waitingCount;
  private Link first = new Link();
  private Link last = first;

  /** For an audience of the {@link FilterLane}: how far its filter has been evaluated. */
  private long scannedTo;

  Outbox(LiveFeed feed, Audience audience, FeedPartition partition) {
    this.feed = feed;
    this.audience = audience;
    this.partition = partition;
    scannedTo = partition.position;
  }

  Audience audience() {
    return audience;
  }

  FeedPartition partition() {
    return partition;
  }

  /** All that the audience is to get below this offset has been appended. */
  long position() {
    return audience.isScanned() ? scannedTo : partition.position;
  }

  Follower add(LiveReader reader, Follower.Listener listener) {
    var follower = new Follower(this, last, reader, listener);
    last.followers++;
    follower.slot = followers.size();
    followers.add(follower);
    return follower;
  }

  void remove(Follower follower, Link untaken) {
    if (follower.slot < waitingCount) {
      swap(follower.slot, --waitingCount);
    }
    leave(untaken);
    swap(follower.slot, followers.size() - 1);
    followers.remove(followers.size() - 1);
    follower.slot = -1;
    feed.onUnfollowed(this, followers.isEmpty());
  }

  void append(RenderedRecords rendered, SendQueue sendQueue) {
    scannedTo = Math.max(scannedTo, rendered.next());
    if (rendered.isEmpty()) {
      return;
    }
    last.records = rendered;
    last.next = new Link();
    last = last.next;
    for (; waitingCount < followers.size(); waitingCount++) {
      sendQueue.add(followers.get(waitingCount));
    }
    sendQueue.onAppended(rendered.bytes());
  }

  List<RenderedRecords> recordsFrom(Link from) {
    if (from.mergedUpTo != last) {
      List<RenderedRecords> parts = new ArrayList<>();
      for (Link link = from; link != last; link = requireNonNull(link.next)) {
        parts.add(requireNonNull(link.records));
      }
      from.merged = RenderedRecords.merged(parts);
      from.mergedUpTo = last;
    }
    return from.merged;
  }

  /** The follower has taken all from this link on. Returns the link at which it goes on. */
  Link markServed(Follower follower, Link taken) {
    swap(follower.slot, --waitingCount);
    last.followers++;
    leave(taken);
    return last;
  }

  void detachAll() {
    List.copyOf(followers).forEach(Follower::detach);
  }

  private void leave(Link link) {
    link.followers--;
    while (first != last && first.followers == 0) {
      Link cut = first;
      first = requireNonNull(cut.next);
      cut.next = null;
      cut.records = null;
      cut.mergedUpTo = null;
      cut.merged = List.of();
    }
  }

  private void swap(int one, int other) {
    Collections.swap(followers, one, other);
    followers.get(one).slot = one;
    followers.get(other).slot = other;
  }
}
