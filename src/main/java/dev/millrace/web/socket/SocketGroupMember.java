package dev.millrace.web.socket;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.millrace.broker.group.WebJoinRequest;
import dev.millrace.broker.group.WebMemberListener;
import dev.millrace.broker.group.WebMembership;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.stream.GroupView;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.seek.PackedStartOffsets;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A WebSocket subscription's membership of a consumer group: reads the partitions that the group
 * assigns, and notifies the client.
 */
final class SocketGroupMember implements WebMemberListener {
  private final WebBackend backend;
  private Principal principal;
  private final UUID topicId;
  private final PackedStartOffsets defaultStart;
  private final @Nullable GroupView view;
  private final Subscription subscription;
  private final SocketResponder responder;
  private final Consumer<Throwable> onEnded;
  private @Nullable WebMembership membership;
  private Set<Integer> owned = Set.of();

  /** The partitions of the last assignment that the client was sent. */
  private Set<Integer> announced = Set.of();

  /** Those of them that it has since been told to release. */
  private final Set<Integer> revoked = new HashSet<>();

  private long assignments;

  /** The assignment under which the member last asked for an undivided topic. */
  private long askedUndividedAt = -1;

  private boolean hasLeft;

  /** Assignments and revocations are applied in order, though some have to wait for a commit. */
  private Future<?> lastGroupEvent = Future.succeededFuture();

  private Future<?> lastResponse = Future.succeededFuture();

  /**
   * {@code defaultStart} is where to start in the partitions that have no committed offset, unless
   * the group reads a {@code view}.
   */
  SocketGroupMember(
      WebBackend backend,
      Principal principal,
      UUID topicId,
      PackedStartOffsets defaultStart,
      @Nullable GroupView view,
      Subscription subscription,
      SocketResponder responder,
      Consumer<Throwable> onEnded) {
    this.backend = backend;
    this.principal = principal;
    this.topicId = topicId;
    this.defaultStart = defaultStart;
    this.view = view;
    this.subscription = subscription;
    this.responder = responder;
    this.onEnded = onEnded;
  }

  void renew(Principal renewed) {
    principal = renewed;
    if (membership != null) {
      membership.renew(renewed);
    }
  }

  /** {@code onJoined} runs before the client is sent any assignment. */
  Future<Void> join(WebJoinRequest request, Runnable onJoined) {
    Future<Void> joined =
        backend
            .broker()
            .groups()
            .join(principal, request, this)
            .map(
                granted -> {
                  membership = granted;
                  granted.renew(principal);
                  if (hasLeft) {
                    granted.leave();
                  } else {
                    onJoined.run();
                  }
                  return null;
                });
    lastGroupEvent = joined;
    return joined;
  }

  void leave() {
    hasLeft = true;
    if (membership != null) {
      membership.leave();
    }
  }

  Future<?> commit(Map<Integer, Long> offsets, InFlightWrites writes) {
    return store(
        offsets,
        writes,
        stored -> membership().commit(stored, notesFor(stored)),
        () -> responder.send("committed"));
  }

  /** Success has no response of its own: the group sends a new assignment. */
  Future<?> release(Map<Integer, Long> offsets, InFlightWrites writes) {
    return store(
        offsets, writes, stored -> membership().release(stored, notesFor(stored)), () -> {});
  }

  /** A reset is sent only with an assignment, so it is stored with the offsets for the next one. */
  void onLost(Map<Integer, Long> offsets) {
    requireNonNull(view).onLost();
    subscription.close();
    membership()
        .commit(offsets, notesFor(offsets))
        .onComplete(unused -> onEnded.accept(GroupView.rejoinError()));
  }

  void onViewToken(int partition, long next, ViewToken token) {
    requireNonNull(view).onViewToken(partition, next, token);
  }

  void onSplitKeys() {
    if (askedUndividedAt != assignments) {
      askedUndividedAt = assignments;
      membership().setTopicUndivided(true).onFailure(this::endUnlessFenced);
    }
  }

  @Override
  public void assigned(List<Integer> partitions, Map<Integer, Long> committed) {
    owned = Set.copyOf(partitions);
    keepOnly(owned);
    long number = ++assignments;
    BooleanSupplier isLatest = () -> number == assignments && !hasLeft;
    enqueue(
        () ->
            Retries.retryWhile(
                    backend.loop(),
                    () -> applyAssignment(partitions, committed, isLatest),
                    isLatest)
                .recover(
                    cause ->
                        isOutdated(cause) ? Future.succeededFuture() : Future.failedFuture(cause)));
  }

  @Override
  public void revoke(List<Integer> partitions) {
    subscription.unassign(partitions);
    long number = assignments;
    enqueue(
        () -> {
          subscription.unassign(partitions);
          List<Integer> known = partitions.stream().filter(announced::contains).toList();
          if (!known.isEmpty()) {
            revoked.addAll(known);
            responder.send("revoke", json -> json.numbers("partitions", known));
          } else if (number == assignments) {
            membership().release(Map.of()).onFailure(this::endUnlessFenced);
          }
          return Future.succeededFuture();
        });
  }

  @Override
  public void ended(BrokerException cause) {
    onEnded.accept(cause);
  }

  private void enqueue(Supplier<Future<Void>> step) {
    lastGroupEvent =
        lastGroupEvent
            .transform(unused -> hasLeft ? Future.succeededFuture() : step.get())
            .onFailure(onEnded::accept);
  }

  private Future<Void> applyAssignment(
      List<Integer> partitions, Map<Integer, Long> committed, BooleanSupplier isLatest) {
    keepOnly(Set.copyOf(partitions));
    Set<Integer> reading = subscription.offsets().keySet();
    if (view != null) {
      List<Integer> gained = partitions.stream().filter(index -> !reading.contains(index)).toList();
      return takeOverView(view, partitions, gained, isLatest);
    }
    Map<Integer, Long> resumed = new HashMap<>();
    SortedMap<Integer, Long> uncommitted = new TreeMap<>();
    for (int partition : partitions) {
      Long offset = committed.get(partition);
      if (offset != null && !reading.contains(partition)) {
        resumed.put(partition, offset);
      } else if (!reading.contains(partition)) {
        uncommitted.put(partition, defaultStart.offsetOf(partition));
      }
    }
    return resolveOffsets(resumed)
        .compose(start -> commitInitialOffsets(uncommitted, isLatest).map(start))
        .onSuccess(
            start -> {
              start.offsets().putAll(uncommitted);
              uncommitted
                  .keySet()
                  .forEach(index -> start.ends().put(index, defaultStart.endOf(index)));
              startReading(partitions, start, List.of(), List.of());
            })
        .mapEmpty();
  }

  private Future<Void> takeOverView(
      GroupView view, List<Integer> partitions, List<Integer> gained, BooleanSupplier isLatest) {
    if (gained.isEmpty()) {
      return commitInitialOffsets(Map.of(), isLatest).onSuccess(unused -> keepReading(partitions));
    }
    return view.plan(gained, subscription.offsets().keySet())
        .compose(
            plan ->
                plan.needsAllPartitions() && isLatest.getAsBoolean()
                    ? membership().setTopicUndivided(true).map(plan)
                    : Future.succeededFuture(plan))
        .compose(
            plan -> {
              if (!isLatest.getAsBoolean() || (plan.mustWait() && announced.isEmpty())) {
                return Future.succeededFuture();
              } else if (plan.mustWait()) {
                // One that is about to be revoked stays listed, or the client would not release it.
                Set<Integer> kept = Sets.difference(announced, revoked);
                keepReading(partitions.stream().filter(kept::contains).toList());
                return Future.succeededFuture();
              } else if (plan.mustRejoin()) {
                onEnded.accept(GroupView.rejoinError());
                return Future.succeededFuture();
              }
              view.adopt(plan);
              return commitInitialOffsets(plan.unstored(), isLatest)
                  .onSuccess(
                      unused -> {
                        startReading(partitions, plan.start(), plan.reset(), plan.fresh());
                        if (plan.mayDivideAfterwards()) {
                          membership().setTopicUndivided(false).onFailure(this::endUnlessFenced);
                        }
                      });
            });
  }

  /** Tells the client of an assignment in which it gains nothing. */
  private void keepReading(List<Integer> partitions) {
    var nothing = new StartOffsets(new TreeMap<>(), new TreeMap<>(), null);
    startReading(partitions, nothing, List.of(), List.of());
  }

  /** A member that is fenced gets a new assignment, and begins again with that. */
  private void endUnlessFenced(Throwable cause) {
    if (BrokerException.of(cause).code() != ErrorCode.FENCED_MEMBER_EPOCH) {
      onEnded.accept(cause);
    }
  }

  /** If this commit fails, the next owner is only told once more to forget those partitions. */
  private void confirmRestarts(Map<Integer, Long> offsets) {
    Map<Integer, Long> silent =
        view == null || !owned.containsAll(offsets.keySet())
            ? Map.of()
            : Maps.filterKeys(view.confirmRestarts(offsets), owned::contains);
    if (!silent.isEmpty()) {
      var unused = membership().commit(silent, notesFor(silent));
    }
  }

  /**
   * Commits only for the latest assignment: since an older one, another member may have owned these
   * partitions and committed further. A view may have waited long, so it reads only for the latest
   * too.
   */
  private Future<Void> commitInitialOffsets(
      Map<Integer, Long> uncommitted, BooleanSupplier isLatest) {
    if (uncommitted.isEmpty() && (view == null || isLatest.getAsBoolean())) {
      return Future.succeededFuture();
    }
    return isLatest.getAsBoolean()
        ? membership().commit(uncommitted, notesFor(uncommitted))
        : Future.failedFuture(
            new BrokerException(ErrorCode.FENCED_MEMBER_EPOCH, "The group has moved on"));
  }

  private void startReading(
      List<Integer> partitions, StartOffsets start, List<Integer> reset, List<Integer> fresh) {
    if (hasLeft) {
      return;
    }
    subscription.assign(start);
    announced = Set.copyOf(partitions);
    revoked.clear();
    responder.send(
        "assigned",
        json -> {
          json.numbers("partitions", partitions)
              .offsets("offsets", subscription.offsets())
              .offsets("ends", start.ends());
          if (!reset.isEmpty()) {
            json.numbers("reset", reset);
          }
          if (!fresh.isEmpty()) {
            json.numbers("fresh", fresh);
          }
        });
    if (!reset.isEmpty()) {
      responder.reset(reset, start, null);
    }
  }

  private Map<Integer, String> notesFor(Map<Integer, Long> offsets) {
    return view == null ? Map.of() : view.notesFor(offsets);
  }

  /**
   * Whether the group has rebalanced meanwhile, so that a newer assignment is next in the queue.
   */
  private static boolean isOutdated(Throwable cause) {
    return cause instanceof BrokerException exception
        && (exception.code() == ErrorCode.FENCED_MEMBER_EPOCH || exception.code().isRetriable());
  }

  /** Completes when the next request may follow. Responses go out in request order. */
  private Future<?> store(
      Map<Integer, Long> offsets,
      InFlightWrites writes,
      Function<Map<Integer, Long>, Future<Void>> write,
      Runnable onStored) {
    Future<StartOffsets> checked = requireWithinLog(offsets);
    Future<Void> stored =
        checked.compose(
            unused -> {
              confirmRestarts(offsets);
              return write.apply(offsets);
            });
    lastResponse =
        lastResponse
            .transform(unused -> stored)
            .andThen(
                outcome -> {
                  if (outcome.succeeded()) {
                    onStored.run();
                  } else {
                    responder.error(outcome.cause(), false);
                  }
                });
    return checked.transform(unused -> writes.add(lastResponse, 0));
  }

  /** An offset past the end would stop every later member, so it is refused before it is stored. */
  private Future<StartOffsets> requireWithinLog(Map<Integer, Long> offsets) {
    Map<Integer, Long> unread = new HashMap<>();
    if (owned.containsAll(offsets.keySet())) {
      Map<Integer, Long> read = subscription.offsets();
      offsets.forEach(
          (partition, offset) -> {
            if (offset > read.getOrDefault(partition, 0L)) {
              unread.put(partition, offset);
            }
          });
    }
    return resolveOffsets(unread);
  }

  private Future<StartOffsets> resolveOffsets(Map<Integer, Long> offsets) {
    Topic topic = backend.broker().topics().metadata(principal).require(topicId);
    return backend
        .subscriptions()
        .resolve(principal, topic, offsets.keySet(), new StartPosition.Offsets(offsets, topicId));
  }

  private void keepOnly(Set<Integer> partitions) {
    subscription.unassign(
        subscription.offsets().keySet().stream()
            .filter(index -> !partitions.contains(index))
            .toList());
  }

  private WebMembership membership() {
    return requireNonNull(membership);
  }
}
