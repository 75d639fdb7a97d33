package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Replicate.Shipment;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One verticle's sessions with the verticles that follow its partitions. */
final class Feeds {
  private static final long ABANDONED_MS = 10_000;

  private final Loop loop;
  private final MetadataView view;
  private final Partitions partitions;
  private final Map<Address, Feed> feeds = new HashMap<>();

  Feeds(Loop loop, MetadataView view, Partitions partitions) {
    this.loop = loop;
    this.view = view;
    this.partitions = partitions;
  }

  Future<List<Shipment>> onRequest(Replicate request) {
    partitions.follow();
    // What an earlier run of that node held says nothing about what it holds now.
    if (!view.current().isRunning(request.follower().node(), request.run())) {
      throw new Refusal(
          ErrorCode.BROKER_ID_NOT_REGISTERED, "The follower's run is not the registered one");
    }
    Feed feed = feeds.get(request.follower());
    if (request.sequence() == 0 && (feed == null || !feed.isSameSession(request))) {
      if (feed != null) {
        feed.close();
      }
      feed = new Feed(loop, partitions, request);
      feeds.put(request.follower(), feed);
    }
    if (feed == null || !feed.isContinuedBy(request)) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "The request does not continue its session");
    }
    return feed.onRequest(request);
  }

  /**
   * Every {@link Replicate#MAX_WAIT_MS}, so that a follower can tell silence from a lost request.
   */
  void upkeep() {
    long nowMs = loop.steadyMs();
    feeds
        .values()
        .removeIf(
            feed -> {
              boolean isAbandoned = nowMs - feed.lastRequestMs() > ABANDONED_MS;
              if (isAbandoned) {
                feed.close();
              }
              feed.answer();
              return isAbandoned;
            });
  }
}
