package dev.millrace.broker.group;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.LeaveGroup;
import dev.millrace.group.api.WebMemberClaim;
import dev.millrace.group.api.WebMemberRequest;
import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.JoinWebMember;
import dev.millrace.group.api.WebMemberRequest.PollAssignment;
import dev.millrace.group.api.WebMemberRequest.SetTopicUndivided;
import dev.millrace.group.api.WebMemberRequest.WebAssignment;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a web member's lease by always having a poll open at the coordinator. When the lease is
 * lost, it stops delivery and joins again as a new member.
 */
final class LeasedWebMembership implements WebMembership {
  private static final long REJOIN_DELAY_MS = 200;
  private static final WebAssignment NO_ASSIGNMENT =
      new WebAssignment(0, 0, List.of(), List.of(), Map.of());

  private final Loop loop;
  private final GroupRouter router;
  private final GroupAuthorizer authorizer;
  private Principal principal;
  private final WebJoinRequest join;
  private final WebMemberListener listener;
  private final Runnable leaseCheck = this::checkLease;

  /** Null while there is no lease. */
  private @Nullable String memberId;

  /** The same for every retry of one join, so that a duplicate makes no second member. */
  private UUID joinId;

  private int coordinatorEpoch;
  private long sequence;
  private WebAssignment assignment = NO_ASSIGNMENT;
  private OptionalLong timer = OptionalLong.empty();
  private boolean hasLeft;

  LeasedWebMembership(
      Loop loop,
      GroupRouter router,
      GroupAuthorizer authorizer,
      Principal principal,
      WebJoinRequest join,
      WebMemberListener listener) {
    this.loop = loop;
    this.router = router;
    this.authorizer = authorizer;
    this.principal = principal;
    this.join = join;
    this.listener = listener;
    joinId = loop.randomUuid();
  }

  Future<WebMembership> start() {
    return Retries.retry(loop, this::sendJoin).<WebMembership>map(this);
  }

  @Override
  public Future<Void> commit(Map<Integer, Long> offsets, Map<Integer, String> metadata) {
    return sendCommit(offsets, metadata, false);
  }

  @Override
  public Future<Void> release(Map<Integer, Long> offsets, Map<Integer, String> metadata) {
    return sendCommit(offsets, metadata, true);
  }

  @Override
  public Future<Void> setTopicUndivided(boolean isUndivided) {
    return callAsMember(id -> new SetTopicUndivided(join.groupId(), id, isUndivided));
  }

  @Override
  public @Nullable WebMemberClaim claim() {
    return memberId == null
        ? null
        : new WebMemberClaim(join.groupId(), memberId, assignment.assignmentEpoch());
  }

  @Override
  public void renew(Principal renewed) {
    principal = renewed;
  }

  @Override
  public void leave() {
    hasLeft = true;
    releaseLease();
  }

  /** A new coordinator gives the partitions to others at once, so the old one's lease is void. */
  private void checkLease() {
    try {
      authorizer.requireMember(principal, join);
    } catch (BrokerException error) {
      end(error);
    }
    if (memberId != null && !isLeaseValid()) {
      onLeaseLost();
    }
  }

  private boolean isLeaseValid() {
    return !router.isIsolated() && router.coordinatorEpochOf(join.groupId()) == coordinatorEpoch;
  }

  private Future<String> sendJoin() {
    if (router.isIsolated()) {
      return Future.failedFuture(isolatedError());
    }
    long sentMs = loop.monotonicMs();
    coordinatorEpoch = router.coordinatorEpochOf(join.groupId());
    var request =
        new JoinWebMember(
            join.groupId(),
            joinId,
            join.topicId(),
            join.name(),
            join.filter(),
            join.clientHost(),
            join.rebalanceTimeoutMs());
    return call(request)
        .recover(failure -> Future.failedFuture(translateJoinError(BrokerException.of(failure))))
        .andThen(
            joined -> {
              if (joined.succeeded()) {
                acquireLease(joined.result(), sentMs);
              }
            });
  }

  /** The coordinator's node may not know of a new topic yet. */
  private BrokerException translateJoinError(BrokerException cause) {
    if (cause.code() == ErrorCode.INCONSISTENT_GROUP_PROTOCOL && principal.scope() != null) {
      // The coordinator's message quotes the others' filter, which may be another token's.
      return new BrokerException(
          cause.code(), "The group's members read differently; use another group");
    }
    return cause.code() == ErrorCode.UNKNOWN_TOPIC_ID && router.knowsTopic(join.topicId())
        ? new BrokerException(
            ErrorCode.COORDINATOR_NOT_AVAILABLE, "The coordinator does not know the topic")
        : cause;
  }

  private void acquireLease(String id, long sentMs) {
    memberId = id;
    joinId = loop.randomUuid();
    if (hasLeft) {
      releaseLease();
    } else {
      router.addListener(leaseCheck);
      poll(id, sentMs);
    }
  }

  /** The lease runs from when the last request that got a response was sent. */
  private void poll(String id, long leaseFromMs) {
    long sentMs = loop.monotonicMs();
    setTimer(leaseFromMs + WebMemberRequest.LEASE_MS - sentMs, this::onLeaseLost);
    call(new PollAssignment(join.groupId(), id, assignment.version()))
        .onComplete(
            (latest, failure) -> {
              if (!id.equals(memberId)) {
                return;
              }
              if (failure == null
                  && loop.monotonicMs() - sentMs < WebMemberRequest.LEASE_MS
                  && isLeaseValid()) {
                onAssignment(id, latest, sentMs);
              } else if (failure != null
                  && BrokerException.of(failure).code() == ErrorCode.UNKNOWN_TOPIC_ID) {
                end(BrokerException.of(failure));
              } else {
                onLeaseLost();
              }
            });
  }

  private void onAssignment(String id, WebAssignment latest, long sentMs) {
    WebAssignment before = assignment;
    assignment = latest;
    poll(id, sentMs);
    if (latest.assignmentEpoch() != before.assignmentEpoch()) {
      listener.assigned(latest.held(), latest.committed());
    }
    if (latest.version() != before.version() && !latest.revoking().isEmpty() && !hasLeft) {
      listener.revoke(latest.revoking());
    }
  }

  private void onLeaseLost() {
    boolean wasDelivering = !assignment.held().isEmpty();
    releaseLease();
    setTimer(REJOIN_DELAY_MS, this::rejoin);
    if (wasDelivering) {
      listener.assigned(List.of(), Map.of());
    }
  }

  private void rejoin() {
    sendJoin()
        .onFailure(
            failure -> {
              BrokerException cause = BrokerException.of(failure);
              if (!cause.code().isRetriable()) {
                end(cause);
              } else if (!hasLeft) {
                setTimer(REJOIN_DELAY_MS, this::rejoin);
              }
            });
  }

  private void end(BrokerException cause) {
    if (!hasLeft) {
      leave();
      listener.ended(cause);
    }
  }

  /**
   * If the coordinator does not get the request to leave, it removes the member when the lease
   * expires.
   */
  private void releaseLease() {
    router.removeListener(leaseCheck);
    timer.ifPresent(loop::cancel);
    if (memberId != null) {
      router.call(new LeaveGroup(join.groupId(), memberId, null));
    }
    memberId = null;
    assignment = NO_ASSIGNMENT;
  }

  private Future<Void> sendCommit(
      Map<Integer, Long> offsets, Map<Integer, String> metadata, boolean release) {
    return callAsMember(
        id ->
            new CommitWebOffsets(
                join.groupId(),
                id,
                ++sequence,
                assignment.assignmentEpoch(),
                Map.copyOf(offsets),
                release,
                Map.copyOf(metadata)));
  }

  private Future<Void> callAsMember(Function<String, GroupRequest<Void>> requestOf) {
    String id = memberId;
    if (id == null) {
      return Future.failedFuture(router.isIsolated() ? isolatedError() : fencedError());
    }
    GroupRequest<Void> request = requestOf.apply(id);
    return Retries.retry(loop, () -> call(request), () -> id.equals(memberId))
        .recover(
            failure ->
                Future.failedFuture(
                    BrokerException.of(failure).code() == ErrorCode.UNKNOWN_MEMBER_ID
                        ? fencedError()
                        : failure));
  }

  private <R> Future<R> call(GroupRequest<R> request) {
    return Futures.attempt(() -> router.call(authorizer.authorize(principal, request)));
  }

  private void setTimer(long delayMs, Runnable task) {
    timer.ifPresent(loop::cancel);
    timer = OptionalLong.of(loop.after(delayMs, task));
  }

  private static BrokerException isolatedError() {
    return new BrokerException(
        ErrorCode.COORDINATOR_NOT_AVAILABLE, "This node cannot reach a majority");
  }

  private static BrokerException fencedError() {
    return new BrokerException(
        ErrorCode.FENCED_MEMBER_EPOCH, "This member holds no partitions now");
  }
}
