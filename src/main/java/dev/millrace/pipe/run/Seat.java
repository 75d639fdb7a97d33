package dev.millrace.pipe.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.MemberListener;
import dev.millrace.broker.Membership;
import dev.millrace.broker.WebJoin;
import dev.millrace.group.api.WebClaim;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A worker's place in its pipe's group. The listener's methods run on the loop. */
public final class Seat implements MemberListener {
  private static final String NAME_PREFIX = "node-";

  private final Calls calls;
  private final UUID topicId;
  private final AtomicBoolean mustRelease = new AtomicBoolean();

  /** Each partition has a new token whenever it is gained. Null until the group has decided. */
  private volatile @Nullable Map<Integer, Object> held;

  private volatile boolean hasEnded;
  private @Nullable Membership membership;
  private Set<Integer> revoked = Set.of();

  private Seat(Calls calls, UUID topicId) {
    this.calls = calls;
    this.topicId = topicId;
  }

  static Seat take(Job job, Topic topic) {
    var seat = new Seat(job.calls(), topic.id());
    var join =
        new WebJoin(job.group(), topic.id(), NAME_PREFIX + job.calls().broker().node(), null, "");
    try {
      job.calls()
          .await(broker -> broker.groups().join(Principal.NODE, join, seat).onSuccess(seat::begin));
      return seat;
    } catch (Refusal refusal) {
      seat.leave();
      throw refusal;
    }
  }

  /** Null for a member that is no pipe's worker. */
  public static @Nullable Integer nodeOf(@Nullable String memberName) {
    return memberName != null && memberName.matches(NAME_PREFIX + "\\d{1,9}")
        ? Integer.valueOf(memberName.substring(NAME_PREFIX.length()))
        : null;
  }

  @Override
  public void assigned(List<Integer> partitions, Map<Integer, Long> committed) {
    Map<Integer, Object> before = held();
    revoked = revoked.stream().filter(partitions::contains).collect(Collectors.toSet());
    Map<Integer, Object> now = new TreeMap<>();
    partitions.forEach(index -> now.put(index, before.getOrDefault(index, new Object())));
    now.keySet().removeAll(revoked);
    held = now;
    calls.nudge();
  }

  @Override
  public void revoke(List<Integer> partitions) {
    revoked = Set.copyOf(partitions);
    Map<Integer, Object> now = new TreeMap<>(held());
    now.keySet().removeAll(revoked);
    held = now;
    mustRelease.set(true);
    calls.nudge();
  }

  @Override
  public void ended(Refusal why) {
    hasEnded = true;
    held = Map.of();
    calls.nudge();
  }

  boolean isFor(Topic topic) {
    return !hasEnded && topic.id().equals(topicId);
  }

  boolean isDecided() {
    return held != null;
  }

  Map<Integer, Object> held() {
    return requireNonNullElse(held, Map.of());
  }

  /** On the loop. It is good for the partitions that are held from now on. */
  WebClaim claim() {
    WebClaim claim = membership == null ? null : membership.claim();
    if (claim == null) {
      throw new Refusal(ErrorCode.FENCED_MEMBER_EPOCH, "This node holds none of the pipe now");
    }
    return claim;
  }

  /** Runs {@code letGo}, and then gives up what had been revoked before it. */
  void release(Runnable letGo) {
    boolean isOwed = mustRelease.getAndSet(false);
    letGo.run();
    if (isOwed) {
      onLoop(
          () -> {
            revoked = Set.of();
            requireNonNull(membership).release(Map.of());
          });
    }
  }

  void leave() {
    hasEnded = true;
    onLoop(
        () -> {
          if (membership != null) {
            membership.leave();
          }
        });
  }

  private void begin(Membership joined) {
    membership = joined;
    if (hasEnded) {
      joined.leave();
    }
  }

  private void onLoop(Runnable task) {
    calls.broker().loop().execute(task);
  }
}
