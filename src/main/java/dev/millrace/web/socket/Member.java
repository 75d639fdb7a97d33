package dev.millrace.web.socket;

import dev.millrace.broker.Backoff;
import dev.millrace.broker.MemberListener;
import dev.millrace.broker.Membership;
import dev.millrace.broker.WebJoin;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.stream.From;
import dev.millrace.stream.Origins;
import dev.millrace.stream.Start;
import dev.millrace.stream.Subscription;
import dev.millrace.web.common.Backend;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A subscription's part in a group: it reads what the group assigns, and tells the client. */
final class Member implements MemberListener {
  private final Backend backend;
  private final Principal who;
  private final UUID topicId;
  private final Origins wanted;
  private final Subscription subscription;
  private final Answers answers;
  private final Consumer<Throwable> onEnded;
  private @Nullable Membership membership;
  private Set<Integer> held = Set.of();
  private long assignments;
  private boolean hasLeft;

  /** The group's decisions are carried out in order, though some have to wait for a commit. */
  private Future<?> lastDecision = Future.succeededFuture();

  private Future<?> lastAnswer = Future.succeededFuture();

  /** {@code wanted} is where to start in the partitions that have no committed offset. */
  Member(
      Backend backend,
      Principal who,
      UUID topicId,
      Origins wanted,
      Subscription subscription,
      Answers answers,
      Consumer<Throwable> onEnded) {
    this.backend = backend;
    this.who = who;
    this.topicId = topicId;
    this.wanted = wanted;
    this.subscription = subscription;
    this.answers = answers;
    this.onEnded = onEnded;
  }

  /** {@code onJoined} runs before the client hears of any decision. */
  Future<Void> join(WebJoin request, Runnable onJoined) {
    Future<Void> joined =
        backend
            .broker()
            .groups()
            .join(who, request, this)
            .map(
                granted -> {
                  membership = granted;
                  if (hasLeft) {
                    granted.leave();
                  } else {
                    onJoined.run();
                  }
                  return null;
                });
    lastDecision = joined;
    return joined;
  }

  void leave() {
    hasLeft = true;
    if (membership != null) {
      membership.leave();
    }
  }

  Future<?> commit(Map<Integer, Long> offsets, InFlight writes) {
    return store(offsets, writes, membership()::commit, () -> answers.send("committed"));
  }

  /** The group answers, with an assignment. */
  Future<?> release(Map<Integer, Long> offsets, InFlight writes) {
    return store(offsets, writes, membership()::release, () -> {});
  }

  @Override
  public void assigned(List<Integer> partitions, Map<Integer, Long> committed) {
    held = Set.copyOf(partitions);
    keepOnly(held);
    long number = ++assignments;
    BooleanSupplier isLatest = () -> number == assignments && !hasLeft;
    decide(
        () ->
            Backoff.retryWhile(
                    backend.loop(), () -> takeUp(partitions, committed, isLatest), isLatest)
                .recover(
                    why -> isOutdated(why) ? Future.succeededFuture() : Future.failedFuture(why)));
  }

  @Override
  public void revoke(List<Integer> partitions) {
    subscription.drop(partitions);
    decide(
        () -> {
          subscription.drop(partitions);
          answers.send("revoke", json -> json.numbers("partitions", partitions));
          return Future.succeededFuture();
        });
  }

  @Override
  public void ended(Refusal why) {
    onEnded.accept(why);
  }

  private void decide(Supplier<Future<Void>> step) {
    lastDecision =
        lastDecision
            .transform(unused -> hasLeft ? Future.succeededFuture() : step.get())
            .onFailure(onEnded::accept);
  }

  private Future<Void> takeUp(
      List<Integer> partitions, Map<Integer, Long> committed, BooleanSupplier isLatest) {
    keepOnly(Set.copyOf(partitions));
    Set<Integer> reading = subscription.offsets().keySet();
    Map<Integer, Long> resumed = new HashMap<>();
    SortedMap<Integer, Long> fresh = new TreeMap<>();
    for (int partition : partitions) {
      Long offset = committed.get(partition);
      if (offset != null && !reading.contains(partition)) {
        resumed.put(partition, offset);
      } else if (!reading.contains(partition)) {
        fresh.put(partition, wanted.offsetOf(partition));
      }
    }
    return locate(resumed)
        .compose(start -> commitFirst(fresh, isLatest).map(start))
        .<Void>map(
            start -> {
              announce(partitions, start, fresh);
              return null;
            });
  }

  /** Since an older decision, another member may have held these and committed further. */
  private Future<Void> commitFirst(Map<Integer, Long> fresh, BooleanSupplier isLatest) {
    if (fresh.isEmpty()) {
      return Future.succeededFuture();
    }
    return isLatest.getAsBoolean()
        ? membership().commit(fresh)
        : Future.failedFuture(new Refusal(ErrorCode.FENCED_MEMBER_EPOCH, "The group has moved on"));
  }

  private void announce(List<Integer> partitions, Start resumed, SortedMap<Integer, Long> fresh) {
    if (hasLeft) {
      return;
    }
    SortedMap<Integer, Long> freshEnds = new TreeMap<>();
    fresh.keySet().forEach(index -> freshEnds.put(index, wanted.endOf(index)));
    subscription.read(resumed);
    subscription.read(new Start(fresh, freshEnds, wanted.snapshot() && !fresh.isEmpty()));
    SortedMap<Integer, Long> ends = new TreeMap<>(resumed.ends());
    ends.putAll(freshEnds);
    answers.send(
        "assigned",
        json ->
            json.numbers("partitions", partitions)
                .offsets("offsets", subscription.offsets())
                .offsets("ends", ends));
  }

  /** The group has decided anew meanwhile, and that decision is next in line. */
  private static boolean isOutdated(Throwable why) {
    return why instanceof Refusal refusal
        && (refusal.code() == ErrorCode.FENCED_MEMBER_EPOCH || refusal.code().passes());
  }

  /** Completes when the next request may follow. The answers go out in the order asked. */
  private Future<?> store(
      Map<Integer, Long> offsets,
      InFlight writes,
      Function<Map<Integer, Long>, Future<Void>> write,
      Runnable onStored) {
    Future<Start> checked = requireWithinLog(offsets);
    Future<Void> stored = checked.compose(unused -> write.apply(offsets));
    lastAnswer =
        lastAnswer
            .transform(unused -> stored)
            .andThen(
                outcome -> {
                  if (outcome.succeeded()) {
                    onStored.run();
                  } else {
                    answers.error(outcome.cause(), false);
                  }
                });
    return checked.transform(unused -> writes.add(lastAnswer, 0));
  }

  /** An offset past the end would stop every later member, so it is refused before it is stored. */
  private Future<Start> requireWithinLog(Map<Integer, Long> offsets) {
    Map<Integer, Long> unread = new HashMap<>();
    if (held.containsAll(offsets.keySet())) {
      Map<Integer, Long> read = subscription.offsets();
      offsets.forEach(
          (partition, offset) -> {
            if (offset > read.getOrDefault(partition, 0L)) {
              unread.put(partition, offset);
            }
          });
    }
    return locate(unread);
  }

  private Future<Start> locate(Map<Integer, Long> offsets) {
    Topic topic = backend.broker().topics().metadata(who).require(topicId);
    return backend
        .streams()
        .resolve(who, topic, offsets.keySet(), new From.Offsets(offsets, topicId));
  }

  private void keepOnly(Set<Integer> partitions) {
    subscription.drop(
        subscription.offsets().keySet().stream()
            .filter(index -> !partitions.contains(index))
            .toList());
  }

  private Membership membership() {
    return Objects.requireNonNull(membership);
  }
}
