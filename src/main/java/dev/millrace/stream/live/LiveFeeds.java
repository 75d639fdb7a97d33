package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** One loop's feeds: one for each topic and source with live readers. Use on that loop only. */
public final class LiveFeeds {
  private record Key(UUID topicId, LiveSource source) {}

  private final Loop loop;
  private final TailRegistry tails;
  private final SendQueue sendQueue;
  private final Runnable onAdvanced;
  private final Map<Key, LiveFeed> feeds = new HashMap<>();

  /**
   * Also registers the broker's loop to host a share of the node's tails.
   *
   * @param onAdvanced runs when some {@link Follower#position} may have moved
   */
  public LiveFeeds(Broker broker, TailRegistry tails, Runnable onAdvanced) {
    this.tails = tails;
    this.onAdvanced = onAdvanced;
    loop = broker.loop();
    sendQueue = new SendQueue(loop);
    tails.add(new TailHost(broker));
  }

  /** The feed of the topic's log. */
  public LiveFeed feed(UUID topicId) {
    return feed(topicId, tails.hostOf(topicId));
  }

  /** A feed is created on first use, and dropped when its last follower leaves. */
  public LiveFeed feed(UUID topicId, LiveSource source) {
    return feeds.computeIfAbsent(
        new Key(topicId, source),
        key -> new LiveFeed(loop, topicId, source, sendQueue, onAdvanced, () -> feeds.remove(key)));
  }
}
