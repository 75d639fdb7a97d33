package dev.millrace.broker;

import dev.millrace.bus.Loop;
import dev.millrace.group.api.GroupRequest.Leave;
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
    return enter().<Membership>map(this);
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
  public void leave() {
    over = true;
    giveUpLease();
  }

  private Future<String> enter() {
    long sentMs = loop.steadyMs();
    return groups
        .ask(
            who,
            new Enter(
                join.groupId(), join.topicId(), join.name(), join.filter(), join.clientHost()))
        .andThen(
            entered -> {
              if (entered.succeeded()) {
                hold(entered.result(), sentMs);
              }
            });
  }

  private void hold(String id, long sentMs) {
    memberId = id;
    if (over) {
      giveUpLease();
    } else {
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
              if (failure == null && loop.steadyMs() - sentMs < WebRequest.LEASE_MS) {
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
    timer.ifPresent(loop::cancel);
    if (memberId != null) {
      groups.ask(who, new Leave(join.groupId(), memberId, null));
    }
    memberId = null;
    heard = NO_NEWS;
  }

  private Future<Void> report(Map<Integer, Long> offsets, boolean release) {
    if (memberId == null) {
      return Future.failedFuture(holdsNothing());
    }
    return groups
        .ask(who, new Progress(join.groupId(), memberId, Map.copyOf(offsets), release))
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

  private static Refusal holdsNothing() {
    return new Refusal(ErrorCode.FENCED_MEMBER_EPOCH, "This member holds no partitions now");
  }
}
