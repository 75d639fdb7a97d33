package dev.millrace.pipe.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.group.WebJoinRequest;
import dev.millrace.broker.group.WebMemberListener;
import dev.millrace.broker.group.WebMembership;
import dev.millrace.group.api.WebMemberClaim;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A task's membership of its pipe's group. The listener's methods run on the loop. */
public final class TaskMembership implements WebMemberListener {
  private static final String NAME_PREFIX = "node-";
  private static final int REBALANCE_TIMEOUT_MS = 5_000;

  private final BlockingCalls calls;
  private final UUID topicId;
  private final AtomicBoolean mustRelease = new AtomicBoolean();

  /**
   * A partition gets a new token each time that it is assigned. Null until the first assignment.
   */
  private volatile @Nullable Map<Integer, Object> assignment;

  private volatile boolean hasEnded;
  private @Nullable WebMembership membership;
  private Set<Integer> revoked = Set.of();

  private TaskMembership(BlockingCalls calls, UUID topicId) {
    this.calls = calls;
    this.topicId = topicId;
  }

  public static TaskMembership join(TaskContext context, Topic topic) {
    var member = new TaskMembership(context.calls(), topic.id());
    var request =
        new WebJoinRequest(
            context.group(),
            topic.id(),
            NAME_PREFIX + context.calls().broker().node(),
            null,
            "",
            REBALANCE_TIMEOUT_MS);
    try {
      context
          .calls()
          .await(
              broker ->
                  broker
                      .groups()
                      .join(Principal.NODE, request, member)
                      .onSuccess(member::onJoined));
      return member;
    } catch (BrokerException error) {
      member.leave();
      throw error;
    }
  }

  /** Null for a member that is not a pipe's task. */
  public static @Nullable Integer nodeOf(@Nullable String memberName) {
    return memberName != null && memberName.matches(NAME_PREFIX + "\\d{1,9}")
        ? Integer.valueOf(memberName.substring(NAME_PREFIX.length()))
        : null;
  }

  @Override
  public void assigned(List<Integer> partitions, Map<Integer, Long> committed) {
    Map<Integer, Object> before = assignment();
    revoked = revoked.stream().filter(partitions::contains).collect(Collectors.toSet());
    Map<Integer, Object> now = new TreeMap<>();
    partitions.forEach(index -> now.put(index, before.getOrDefault(index, new Object())));
    now.keySet().removeAll(revoked);
    assignment = now;
    calls.wakeup();
  }

  @Override
  public void revoke(List<Integer> partitions) {
    revoked = Set.copyOf(partitions);
    Map<Integer, Object> now = new TreeMap<>(assignment());
    now.keySet().removeAll(revoked);
    assignment = now;
    mustRelease.set(true);
    calls.wakeup();
  }

  @Override
  public void ended(BrokerException cause) {
    hasEnded = true;
    assignment = Map.of();
    calls.wakeup();
  }

  public boolean isFor(Topic topic) {
    return !hasEnded && topic.id().equals(topicId);
  }

  public boolean hasAssignment() {
    return assignment != null;
  }

  public Map<Integer, Object> assignment() {
    return requireNonNullElse(assignment, Map.of());
  }

  /** Call it on the loop. The result is valid for the partitions that are assigned from now on. */
  WebMemberClaim claim() {
    WebMemberClaim claim = membership == null ? null : membership.claim();
    if (claim == null) {
      throw new BrokerException(
          ErrorCode.FENCED_MEMBER_EPOCH, "This node holds none of the pipe now");
    }
    return claim;
  }

  /**
   * Runs {@code closeRevoked}, and then releases to the group the partitions that had been revoked
   * before.
   */
  public void release(Runnable closeRevoked) {
    boolean hasRevoked = mustRelease.getAndSet(false);
    closeRevoked.run();
    if (hasRevoked) {
      onLoop(
          () -> {
            revoked = Set.of();
            requireNonNull(membership).release(Map.of());
          });
    }
  }

  public void leave() {
    hasEnded = true;
    onLoop(
        () -> {
          if (membership != null) {
            membership.leave();
          }
        });
  }

  private void onJoined(WebMembership joined) {
    membership = joined;
    if (hasEnded) {
      joined.leave();
    }
  }

  private void onLoop(Runnable task) {
    calls.broker().loop().execute(task);
  }
}
