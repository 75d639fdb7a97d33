package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.filter.Filter;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Status;
import dev.millrace.security.Resource;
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
public final class Streams {
  /** The most keys that a snapshot can have, over all its partitions. */
  public static final int MAX_SNAPSHOT_KEYS = 250_000;

  private static final int KEPT_FILTERS = 128;
  private static final long CACHE_LIFE_MS = 30_000;

  private record FeedKey(UUID topicId, View view) {}

  private final Broker broker;
  private final SharedStreams shared;
  private final Starts starts;
  private final History history;
  private final Snapshots snapshots;
  private final Set<Subscription> subscriptions = new HashSet<>();
  private final Map<FeedKey, Feed> feeds = new HashMap<>();
  private final Map<String, Future<Filter>> filters = new LinkedHashMap<>(16, 0.75f, true);

  private int lastShift;

  public Streams(Broker broker, SharedStreams shared) {
    this.broker = broker;
    this.shared = shared;
    history = new History(broker, shared);
    starts = new Starts(broker, history);
    snapshots = new Snapshots(broker, shared, history);
    shared.add(new Tails(broker));
    broker.topics().onChange(() -> List.copyOf(subscriptions).forEach(this::bringUpToDate));
    broker.loop().every(CACHE_LIFE_MS, () -> shared.dropUnusedFor(CACHE_LIFE_MS));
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
      if (filters.size() > KEPT_FILTERS) {
        filters.remove(filters.keySet().iterator().next());
      }
    }
    return compiled.map(ready -> new View(ready, raw));
  }

  /** The same, within the filter that the reader's token forces onto the topic. */
  public Future<View> view(Principal who, Topic topic, @Nullable String filter, boolean raw) {
    if (!broker.authorizer().may(who, Operation.READ, Resource.topic(topic.name()))) {
      return Future.failedFuture(
          broker.authorizer().refusal(who, Operation.READ, Resource.topic(topic.name())));
    }
    String forced = who.filterOn(topic.name());
    if (forced == null) {
      return view(filter, raw);
    }
    return view(forced, raw)
        .recover(
            why ->
                Future.failedFuture(
                    new Refusal(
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
  public Future<Start> resolve(Principal who, Topic topic, From from) {
    return look(who, topic, from).map(Look::start);
  }

  /** The same, as it is shared by those who ask together. It is no older than this call. */
  public Future<Look> look(Principal who, Topic topic, From from) {
    return starts.lookAtAll(who, topic, from);
  }

  public Future<Start> resolve(
      Principal who, Topic topic, Collection<Integer> partitions, From from) {
    return starts.resolve(who, topic, partitions, from);
  }

  /**
   * It reads nothing until it is given a {@link Start}, and its holder must close it. Throws if the
   * user may not read the topic.
   */
  public Subscription open(
      Principal who, Topic topic, View view, Subscription.Reach reach, long credit, Sink sink) {
    broker.authorizer().require(who, Operation.READ, Resource.topic(topic.name()));
    String forced = who.filterOn(topic.name());
    if (forced != null && (view.filter() == null || !view.filter().beginsWith(forced))) {
      throw new IllegalArgumentException("The view lacks the token's filter");
    }
    var paced = new PacedSink(sink, who, broker.quotas().reads(), loop());
    var subscription = new Subscription(this, who, topic, view, reach, credit, paced);
    paced.onPaid(subscription::resume);
    subscriptions.add(subscription);
    return subscription;
  }

  Loop loop() {
    return broker.loop();
  }

  int nextShift() {
    lastShift = (lastShift + 1) % Shifts.COUNT;
    return lastShift;
  }

  History history() {
    return history;
  }

  Snapshots snapshots() {
    return snapshots;
  }

  Future<Status> status(Principal who, PartitionId partition) {
    return broker.reads().status(who, partition);
  }

  Feed feed(UUID topicId, View view) {
    return feeds.computeIfAbsent(
        new FeedKey(topicId, view),
        key -> new Feed(loop(), shared.homeOf(topicId), view, () -> feeds.remove(key)));
  }

  void forget(Subscription subscription) {
    subscriptions.remove(subscription);
  }

  void bringUpToDate(Subscription subscription) {
    Topic then = subscription.topic();
    Topic now = broker.topics().metadata(subscription.who()).find(then.id());
    Resource resource = Resource.topic(then.name());
    if (!broker.authorizer().may(subscription.who(), Operation.READ, resource)) {
      subscription.end(broker.authorizer().refusal(subscription.who(), Operation.READ, resource));
    } else if (now == null) {
      subscription.end(
          new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + then.name() + " was deleted"));
    } else {
      subscription.onTopic(now);
    }
  }
}
