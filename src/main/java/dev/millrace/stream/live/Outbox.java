package dev.millrace.stream.live;

import static java.util.Objects.requireNonNull;

import dev.millrace.stream.render.RenderedRecords;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one audience has yet to be sent from one partition. The records form a chain in which each
 * follower holds its own place, so a link is freed once the last follower has taken it.
 */
final class Outbox {
  /** The last link of a chain is empty, and is filled by the next append. */
  static final class Link {
    private @Nullable RenderedRecords records;
    private @Nullable Link next;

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
  private Link last = new Link();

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
    follower.slot = followers.size();
    followers.add(follower);
    return follower;
  }

  void remove(Follower follower) {
    if (follower.slot < waitingCount) {
      markServed(follower);
    }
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

  List<RenderedRecords> recordsFrom(Link first) {
    if (first.mergedUpTo != last) {
      List<RenderedRecords> parts = new ArrayList<>();
      for (Link link = first; link != last; link = requireNonNull(link.next)) {
        parts.add(requireNonNull(link.records));
      }
      first.merged = RenderedRecords.merged(parts);
      first.mergedUpTo = last;
    }
    return first.merged;
  }

  /** Returns the link at which the follower goes on. */
  Link markServed(Follower follower) {
    swap(follower.slot, --waitingCount);
    return last;
  }

  void detachAll() {
    List.copyOf(followers).forEach(Follower::detach);
  }

  private void swap(int first, int second) {
    Collections.swap(followers, first, second);
    followers.get(first).slot = first;
    followers.get(second).slot = second;
  }
}
