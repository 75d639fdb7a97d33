package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.security.Resource;
import dev.millrace.stream.catchup.CatchUpCache;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.live.LiveFeeds;
import dev.millrace.stream.render.View;
import dev.millrace.stream.seek.OffsetResolver;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.snapshot.SnapshotScanner;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Opens one loop's subscriptions, and keeps them in step with the metadata. To subscribe: get a
 * {@link #view}, {@link #resolve} the start position, {@link #open} a subscription, and {@link
 * Subscription#assign assign} it the offsets. Use on that loop only.
 */
public final class SubscriptionManager {
  private static final long CACHE_TTL_MS = 30_000;

  private final Broker broker;
  private final SubscriptionContext context;
  private final ViewCompiler views;
  private final OffsetResolver offsetResolver;
  private final Set<Subscription> subscriptions = new LinkedHashSet<>();

  public SubscriptionManager(Broker broker, SharedStreamState shared) {
    this.broker = broker;
    Loop loop = broker.loop();
    CatchUpCache cache = shared.catchUpCache();
    var catchUp = new CatchUpReader(broker, cache, shared.catchUpPermits());
    var snapshots = new SnapshotScanner(broker, shared.snapshotLimits(), catchUp);
    context =
        new SubscriptionContext(broker, new LiveFeeds(broker, shared.tails()), catchUp, snapshots);
    views = new ViewCompiler(loop.backgroundWorkers());
    offsetResolver = new OffsetResolver(broker, catchUp);
    broker.topics().onChange(() -> List.copyOf(subscriptions).forEach(Subscription::applyMetadata));
    loop.every(CACHE_TTL_MS, () -> cache.evictUnusedSince(loop.monotonicMs() - CACHE_TTL_MS));
  }

  /**
   * Compiles the filter, if there is one, within the filter that the principal's token forces onto
   * the topic. Fails if the principal may not read the topic.
   */
  public Future<View> view(Principal principal, Topic topic, @Nullable String filter, boolean raw) {
    Resource resource = Resource.topic(topic.name());
    return broker.authorizer().isAllowed(principal, Operation.READ, resource)
        ? views.compile(principal.filterOn(topic.name()), filter, raw)
        : Future.failedFuture(
            broker.authorizer().authorizationError(principal, Operation.READ, resource));
  }

  /** The offset of {@code from} in each of the topic's partitions. */
  public Future<StartOffsets> resolve(Principal principal, Topic topic, StartPosition from) {
    return resolveShared(principal, topic, from).map(SharedStartOffsets::start);
  }

  /** The offset of {@code from} in each of the given partitions. */
  public Future<StartOffsets> resolve(
      Principal principal, Topic topic, Collection<Integer> partitions, StartPosition from) {
    return offsetResolver.resolve(principal, topic, partitions, from);
  }

  /**
   * The offset of {@code from} in each of the topic's partitions, in a form that concurrent callers
   * share. The result is no older than this call.
   */
  public Future<SharedStartOffsets> resolveShared(
      Principal principal, Topic topic, StartPosition from) {
    return offsetResolver.resolveShared(principal, topic, from);
  }

  /**
   * Opens a subscription, which reads nothing until it is assigned partitions. The caller must
   * close it. Throws if the principal may not read the topic.
   *
   * @param credit how many records may be delivered before {@link Subscription#addCredit}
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
    var subscription =
        new Subscription(
            context, principal, topic, view, scope, credit, sink, subscriptions::remove);
    subscriptions.add(subscription);
    return subscription;
  }
}
