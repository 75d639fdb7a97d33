package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.filter.Filter;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.security.Resource;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.live.CohortScheduler;
import dev.millrace.stream.live.LiveFeed;
import dev.millrace.stream.live.TailRegistry;
import dev.millrace.stream.render.View;
import dev.millrace.stream.seek.OffsetResolver;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.snapshot.SnapshotScanner;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One loop's way to subscriptions. Use it on that loop only. */
public final class SubscriptionManager {
  /** The most keys that a snapshot can have, over all its partitions. */
  public static final int MAX_SNAPSHOT_KEYS = 250_000;

  private static final int MAX_CACHED_FILTERS = 128;
  private static final long CACHE_TTL_MS = 30_000;

  private record FeedKey(UUID topicId, View view) {}

  private final Broker broker;
  private final SharedStreamState shared;
  private final OffsetResolver offsetResolver;
  private final CatchUpReader catchUp;
  private final SnapshotScanner snapshots;
  private final Set<Subscription> subscriptions = new HashSet<>();
  private final Map<FeedKey, LiveFeed> feeds = new HashMap<>();
  private final Map<String, Future<Filter>> filters = new LinkedHashMap<>(16, 0.75f, true);

  private int lastShift;

  public SubscriptionManager(Broker broker, SharedStreamState shared) {
    this.broker = broker;
    this.shared = shared;
    catchUp = new CatchUpReader(broker, shared);
    offsetResolver = new OffsetResolver(broker, catchUp);
    snapshots = new SnapshotScanner(broker, shared, catchUp);
    shared.add(new TailRegistry(broker));
    broker.topics().onChange(() -> List.copyOf(subscriptions).forEach(this::bringUpToDate));
    broker.loop().every(CACHE_TTL_MS, () -> shared.dropUnusedFor(CACHE_TTL_MS));
  }

  /** Compiles the filter, if there is one, off the loop. A blank one is none. */
  public Future<View> view(@Nullable String filter, boolean raw) {
    if (filter == null || filter.isBlank()) {
      return Future.succeededFuture(new View(null, raw));
    }
    Future<Filter> compiled = filters.get(filter);
    if (compiled == null) {
      compiled = loop().backgroundWorkers().run(() -> Filter.compile(filter));
      filters.put(filter, compiled);
      compiled.onFailure(why -> filters.remove(filter));
      if (filters.size() > MAX_CACHED_FILTERS) {
        filters.remove(filters.keySet().iterator().next());
      }
    }
    return compiled.map(ready -> new View(ready, raw));
  }

  /** The same, within the filter that the reader's token forces onto the topic. */
  public Future<View> view(Principal principal, Topic topic, @Nullable String filter, boolean raw) {
    if (!broker.authorizer().isAllowed(principal, Operation.READ, Resource.topic(topic.name()))) {
      return Future.failedFuture(
          broker.authorizer().refusal(principal, Operation.READ, Resource.topic(topic.name())));
    }
    String forced = principal.filterOn(topic.name());
    if (forced == null) {
      return view(filter, raw);
    }
    return view(forced, raw)
        .recover(
            why ->
                Future.failedFuture(
                    new BrokerException(
                        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
                        "The token's filter is wrong: " + why.getMessage())))
        .compose(
            outer ->
                view(filter, raw)
                    .map(
                        own ->
                            own.filter() == null
                                ? outer
                                : new View(requireNonNull(outer.filter()).and(own.filter()), raw)));
  }

  /** Where {@code from} is in each of the topic's partitions. */
  public Future<StartOffsets> resolve(Principal principal, Topic topic, StartPosition from) {
    return resolveShared(principal, topic, from).map(SharedStartOffsets::start);
  }

  /** The same, as it is shared by those who ask together. It is no older than this call. */
  public Future<SharedStartOffsets> resolveShared(
      Principal principal, Topic topic, StartPosition from) {
    return offsetResolver.resolveShared(principal, topic, from);
  }

  public Future<StartOffsets> resolve(
      Principal principal, Topic topic, Collection<Integer> partitions, StartPosition from) {
    return offsetResolver.resolve(principal, topic, partitions, from);
  }

  /**
   * It reads nothing until it is given a {@link StartOffsets}, and its holder must close it. Throws
   * if the user may not read the topic.
   */
  public Subscription open(
      Principal principal,
      Topic topic,
      View view,
      Subscription.Scope scope,
      long credit,
      SubscriptionSink sink) {
    broker.authorizer().require(principal, Operation.READ, Resource.topic(topic.name()));
    String forced = principal.filterOn(topic.name());
    if (forced != null && (view.filter() == null || !view.filter().beginsWith(forced))) {
      throw new IllegalArgumentException("The view lacks the token's filter");
    }
    var throttled = new ThrottledSink(sink, principal, broker.quotas().reads(), loop());
    var subscription = new Subscription(this, principal, topic, view, scope, credit, throttled);
    throttled.onUnthrottled(subscription::resume);
    subscriptions.add(subscription);
    return subscription;
  }

  Loop loop() {
    return broker.loop();
  }

  int nextShift() {
    lastShift = (lastShift + 1) % CohortScheduler.COUNT;
    return lastShift;
  }

  CatchUpReader catchUp() {
    return catchUp;
  }

  SnapshotScanner snapshots() {
    return snapshots;
  }

  Future<LeaderStatus> status(Principal principal, PartitionId partition) {
    return broker.reads().status(principal, partition);
  }

  LiveFeed feed(UUID topicId, View view) {
    return feeds.computeIfAbsent(
        new FeedKey(topicId, view),
        key -> new LiveFeed(loop(), shared.homeOf(topicId), view, () -> feeds.remove(key)));
  }

  void forget(Subscription subscription) {
    subscriptions.remove(subscription);
  }

  void bringUpToDate(Subscription subscription) {
    Topic then = subscription.topic();
    Topic now = broker.topics().metadata(subscription.principal()).find(then.id());
    Resource resource = Resource.topic(then.name());
    if (!broker.authorizer().isAllowed(subscription.principal(), Operation.READ, resource)) {
      subscription.end(
          broker.authorizer().refusal(subscription.principal(), Operation.READ, resource));
    } else if (now == null) {
      subscription.end(
          new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + then.name() + " was deleted"));
    } else {
      subscription.onTopic(now);
    }
  }
}
