package dev.millrace.broker;

import dev.millrace.bus.Loop;
import dev.millrace.group.api.GroupRequest.Leave;
import dev.millrace.group.api.WebClaim;
import dev.millrace.group.api.WebRequest;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.News;
import dev.millrace.group.api.WebRequest.Poll;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Holds a web member's lease by always having a poll with the coordinator. When the lease is lost
 * it stops delivery, and joins again as a new member.
 */
final class WebMembership implements Membership {
  private static final long REJOIN_PAUSE_MS = 200;
  private static final News NO_NEWS = new News(0, 0, List.of(), List.of(), Map.of());

  private final Loop loop;
  private final Groups groups;
  private final Principal who;
  private final WebJoin join;
  private final MemberListener listener;

  /** Null while there is no lease. */
  private @Nullable String memberId;

  private UUID ticket = UUID.randomUUID();
  private int tenure;
  private long sequence;
  private News heard = NO_NEWS;
  private OptionalLong timer = OptionalLong.empty();
  private boolean over;

  WebMembership(Loop loop, Groups groups, Principal who, WebJoin join, MemberListener listener) {
    this.loop = loop;
    this.groups = groups;
    this.who = who;
    this.join = join;
    this.listener = listener;
  }

  Future<Membership> begin() {
    return Backoff.retry(loop, this::enter).<Membership>map(this);
  }

  @Override
  public Future<Void> commit(Map<Integer, Long> offsets) {
    return report(offsets, false);
  }

  @Override
  public Future<Void> release(Map<Integer, Long> offsets) {
    return report(offsets, true);
  }

  @Override
  public @Nullable WebClaim claim() {
    return memberId == null ? null : new WebClaim(join.groupId(), memberId, heard.decision());
  }

  @Override
  public void leave() {
    over = true;
    giveUpLease();
  }

  /** A new coordinator gives the partitions to others at once, so the old one's lease is void. */
  void reviewLease() {
    try {
      groups.rights().requireMember(who, join);
    } catch (Refusal refusal) {
      end(refusal);
    }
    if (memberId != null && !isLeaseSound()) {
      lose();
    }
  }

  private boolean isLeaseSound() {
    return !groups.isCutOff() && groups.tenureOf(join.groupId()) == tenure;
  }

  private Future<String> enter() {
    if (groups.isCutOff()) {
      return Future.failedFuture(cutOff());
    }
    long sentMs = loop.steadyMs();
    tenure = groups.tenureOf(join.groupId());
    var request =
        new Enter(
            join.groupId(), ticket, join.topicId(), join.name(), join.filter(), join.clientHost());
    return groups
        .ask(who, request)
        .recover(failure -> Future.failedFuture(unlessLagging(Refusal.of(failure))))
        .andThen(
            entered -> {
              if (entered.succeeded()) {
                hold(entered.result(), sentMs);
              }
            });
  }

  /** The coordinator's node may not have heard of a new topic yet. */
  private Refusal unlessLagging(Refusal why) {
    if (why.code() == ErrorCode.INCONSISTENT_GROUP_PROTOCOL && who.scope() != null) {
      // The coordinator's message quotes the others' filter, which may be another token's.
      return new Refusal(why.code(), "The group's members read differently; use another group");
    }
    return why.code() == ErrorCode.UNKNOWN_TOPIC_ID && groups.knowsTopic(join.topicId())
        ? new Refusal(
            ErrorCode.COORDINATOR_NOT_AVAILABLE, "The coordinator does not know the topic")
        : why;
  }

  private void hold(String id, long sentMs) {
    memberId = id;
    ticket = UUID.randomUUID();
    if (over) {
      giveUpLease();
    } else {
      groups.noteLease(this);
      poll(id, sentMs);
    }
  }

  /** The lease runs from when the last answered request was sent. */
  private void poll(String id, long leaseFromMs) {
    long sentMs = loop.steadyMs();
    setTimer(leaseFromMs + WebRequest.LEASE_MS - sentMs, this::lose);
    groups
        .ask(who, new Poll(join.groupId(), id, heard.version()))
        .onComplete(
            (news, failure) -> {
              if (!id.equals(memberId)) {
                return;
              }
              if (failure == null
                  && loop.steadyMs() - sentMs < WebRequest.LEASE_MS
                  && isLeaseSound()) {
                hear(id, news, sentMs);
              } else if (failure != null
                  && Refusal.of(failure).code() == ErrorCode.UNKNOWN_TOPIC_ID) {
                end(Refusal.of(failure));
              } else {
                lose();
              }
            });
  }

  private void hear(String id, News news, long sentMs) {
    News before = heard;
    heard = news;
    poll(id, sentMs);
    if (news.decision() != before.decision()) {
      listener.assigned(news.held(), news.committed());
    }
    if (news.version() != before.version() && !news.revoking().isEmpty() && !over) {
      listener.revoke(news.revoking());
    }
  }

  private void lose() {
    boolean wasDelivering = !heard.held().isEmpty();
    giveUpLease();
    setTimer(REJOIN_PAUSE_MS, this::rejoin);
    if (wasDelivering) {
      listener.assigned(List.of(), Map.of());
    }
  }

  private void rejoin() {
    enter()
        .onFailure(
            failure -> {
              Refusal why = Refusal.of(failure);
              if (!why.code().passes()) {
                end(why);
              } else if (!over) {
                setTimer(REJOIN_PAUSE_MS, this::rejoin);
              }
            });
  }

  private void end(Refusal why) {
    if (!over) {
      leave();
      listener.ended(why);
    }
  }

  /** If the coordinator does not get this, its own count of the lease removes the member. */
  private void giveUpLease() {
    groups.forgetLease(this);
    timer.ifPresent(loop::cancel);
    if (memberId != null) {
      groups.ask(Principal.NODE, new Leave(join.groupId(), memberId, null));
    }
    memberId = null;
    heard = NO_NEWS;
  }

  private Future<Void> report(Map<Integer, Long> offsets, boolean release) {
    if (memberId == null) {
      return Future.failedFuture(groups.isCutOff() ? cutOff() : holdsNothing());
    }
    var progress = new Progress(join.groupId(), memberId, ++sequence, Map.copyOf(offsets), release);
    return Backoff.retry(
            loop, () -> groups.ask(who, progress), () -> progress.memberId().equals(memberId))
        .recover(
            failure ->
                Future.failedFuture(
                    Refusal.of(failure).code() == ErrorCode.UNKNOWN_MEMBER_ID
                        ? holdsNothing()
                        : failure));
  }

  private void setTimer(long delayMs, Runnable task) {
    timer.ifPresent(loop::cancel);
    timer = OptionalLong.of(loop.after(delayMs, task));
  }

  private static Refusal cutOff() {
    return new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, "This node cannot reach a majority");
  }

  private static Refusal holdsNothing() {
    return new Refusal(ErrorCode.FENCED_MEMBER_EPOCH, "This member holds no partitions now");
  }
}
