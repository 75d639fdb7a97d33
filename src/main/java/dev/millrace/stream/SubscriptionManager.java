package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.Principal;
import dev.millrace.security.Resource;
import dev.millrace.stream.catchup.CatchUpCache;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.live.LiveFeeds;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.OffsetResolver;
import dev.millrace.stream.seek.PageTokens;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.stream.timeline.Timeline;
import dev.millrace.stream.timeline.TimelineRange;
import dev.millrace.stream.timeline.TimelineSink;
import dev.millrace.stream.view.KeyLookups;
import dev.millrace.stream.view.ViewPosition;
import dev.millrace.stream.view.ViewSources;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Opens one loop's subscriptions, and keeps them in step with the metadata. To subscribe: get a
 * {@link #selection}, {@link #resolve} the start position, {@link #open} a subscription, and {@link
 * Subscription#assign assign} it the offsets. Use on that loop only.
 */
public final class SubscriptionManager {
  private static final long CACHE_TTL_MS = 30_000;

  /** Without a controller no partition is added, so a lookup waits for it only this long. */
  private static final long CONTROLLER_WAIT_MS = 500;

  private final Broker broker;
  private final SubscriptionContext context;
  private final SelectionCompiler selections;
  private final OffsetResolver offsetResolver;
  private final ViewSources views;
  private final KeyLookups lookups;
  private final PageTokens pageTokens;
  private final Set<Subscription> subscriptions = new LinkedHashSet<>();

  public SubscriptionManager(Broker broker, SharedStreamState shared) {
    this.broker = broker;
    Loop loop = broker.loop();
    CatchUpCache cache = shared.catchUpCache();
    var catchUp = new CatchUpReader(broker, cache, shared.readPermits(), shared.spareWorker());
    var feeds =
        new LiveFeeds(broker, shared.tails(), new PositionSweeper(loop, subscriptions)::onAdvanced);
    offsetResolver = new OffsetResolver(broker, catchUp);
    views =
        new ViewSources(
            broker, offsetResolver, shared.tables(), shared.blockCache(), shared.readPermits());
    lookups = new KeyLookups(views);
    context = new SubscriptionContext(broker, feeds, catchUp, views);
    selections = new SelectionCompiler(loop.backgroundWorkers());
    pageTokens = shared.pageTokens();
    shared.tables().offerHost(broker);
    broker.topics().onChange(() -> List.copyOf(subscriptions).forEach(Subscription::applyMetadata));
    loop.every(
        CACHE_TTL_MS,
        () -> {
          cache.evictUnusedSince(loop.monotonicMs() - CACHE_TTL_MS);
          shared.blockCache().evictUnusedSince(loop.monotonicMs() - CACHE_TTL_MS);
        });
  }

  /**
   * Compiles the filter, if there is one, within the filter that the principal's token forces onto
   * the topic. Fails if the principal may not read the topic.
   */
  public Future<Selection> selection(
      Principal principal, Topic topic, @Nullable String filter, boolean raw) {
    Resource resource = Resource.topic(topic.name());
    return broker.authorizer().isAllowed(principal, Operation.READ, resource)
        ? selections.compile(principal.filterOn(topic.name()), filter, raw)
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
      Selection selection,
      Subscription.Scope scope,
      long credit,
      SubscriptionSink sink) {
    requireAllowed(principal, topic, selection);
    var subscription =
        new Subscription(
            context, principal, topic, selection, scope, credit, sink, subscriptions::remove);
    subscriptions.add(subscription);
    return subscription;
  }

  /** A reader of the range in order of time. Throws if the principal may not read the topic. */
  public Timeline timeline(
      Principal principal,
      Topic topic,
      Selection selection,
      TimelineRange range,
      TimelineSink sink) {
    requireAllowed(principal, topic, selection);
    return new Timeline(broker, context.catchUp(), principal, topic.id(), selection, range, sink);
  }

  /**
   * The range from {@code start} to the partitions' ends, or backwards to their starts. It stops
   * sooner in the partitions that {@code until} names.
   */
  public Future<TimelineRange> range(
      Principal principal,
      Topic topic,
      StartOffsets start,
      Map<Integer, Long> until,
      boolean isBackward) {
    until.keySet().forEach(partition -> OffsetResolver.requirePartition(topic, partition));
    return isBackward
        ? resolve(principal, topic, start.offsets().keySet(), new StartPosition.Earliest())
            .map(earliest -> TimelineRange.backward(start, earliest.offsets(), until))
        : Future.succeededFuture(TimelineRange.forward(start, until));
  }

  /**
   * The key's newest record, unless that is a tombstone or the selection's filter hides it. It sees
   * every write that was acknowledged before this call, on any node.
   */
  public Future<Optional<DecodedRecord>> lookup(
      Principal principal, Topic topic, Selection selection, byte[] key) {
    return Futures.attempt(
        () -> {
          requireAllowed(principal, topic, selection);
          return refresh(topic).compose(unused -> lookups.lookUp(topic.id(), selection, key));
        });
  }

  /**
   * Refreshes the topic only if the position, which another node may have given, is ahead of it.
   */
  public Future<Topic> refreshFor(Topic topic, StartPosition from) {
    StartPosition position = from instanceof StartPosition.View view ? view.at() : from;
    return position instanceof StartPosition.Offsets given
            && !given.offsets().keySet().stream().allMatch(topic::has)
        ? refresh(topic)
        : Future.succeededFuture(topic);
  }

  /** The topic with any partitions that were added through another node a moment ago. */
  public Future<Topic> refresh(Topic topic) {
    if (broker.topics().metadata(Principal.NODE).registrations().size() <= 1) {
      return Future.succeededFuture(topic);
    }
    Promise<Void> refreshed = Promise.promise();
    long timer = broker.loop().after(CONTROLLER_WAIT_MS, refreshed::tryComplete);
    broker.topics().catchUp().onComplete(unused -> refreshed.tryComplete());
    return refreshed
        .future()
        .andThen(unused -> broker.loop().cancel(timer))
        .map(unused -> broker.topics().metadata(Principal.NODE).require(topic.id()));
  }

  /** Which tokens let a client that will not send them back page on. Waits for the key table. */
  public Future<Predicate<ViewToken>> usableForPages(Topic topic, StartOffsets start, int limit) {
    return views
        .currentState(topic.id())
        .map(table -> token -> canPage(start.withView(token), table, limit));
  }

  /** For a member that has joined the group, and so may read the topic. */
  public GroupView groupView(String group, Topic topic, Selection selection) {
    return new GroupView(views, group, topic.id(), selection.fingerprint(topic.id()));
  }

  public PageTokens pageTokens() {
    return pageTokens;
  }

  /** Retractions for retention move no offset, so a page full of them would come without end. */
  private static boolean canPage(StartOffsets start, TableState table, int limit) {
    Map<Integer, ViewPosition> positions = ViewPosition.of(start);
    long expired =
        positions.entrySet().stream()
            .mapToLong(at -> at.getValue().expiredIn(table.partition(at.getKey())))
            .sum();
    return expired < limit && ViewPosition.canResume(positions, table, false);
  }

  /** Throws if the principal may not read the topic with this selection. */
  public void requireAllowed(Principal principal, Topic topic, Selection selection) {
    broker.authorizer().require(principal, Operation.READ, Resource.topic(topic.name()));
    String forced = principal.filterOn(topic.name());
    if (forced != null && (selection.filter() == null || !selection.filter().beginsWith(forced))) {
      throw new IllegalArgumentException("The selection lacks the token's filter");
    }
  }
}
