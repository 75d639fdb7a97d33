package dev.millrace.stream.live;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.stream.render.View;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** One loop's feeds: one for each topic and view that has live readers. Use on that loop only. */
public final class LiveFeeds {
  private record Key(UUID topicId, View view) {}

  private final Loop loop;
  private final TailRegistry tails;
  private final Map<Key, LiveFeed> feeds = new HashMap<>();
  private int lastCohort;

  /** Also registers the broker's loop to host a share of the node's tails. */
  public LiveFeeds(Broker broker, TailRegistry tails) {
    this.tails = tails;
    loop = broker.loop();
    tails.add(new TailHost(broker));
  }

  /** Assigns cohorts to subscribers round-robin. */
  public int nextCohort() {
    lastCohort = (lastCohort + 1) % CohortScheduler.COUNT;
    return lastCohort;
  }

  /** The feed is created on first use, and dropped when its last reader unfollows. */
  public LiveFeed feed(UUID topicId, View view) {
    return feeds.computeIfAbsent(
        new Key(topicId, view),
        key -> new LiveFeed(loop, tails.hostOf(topicId), view, () -> feeds.remove(key)));
  }
}
