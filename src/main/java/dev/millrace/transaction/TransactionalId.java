package dev.millrace.transaction;

import dev.millrace.coordinator.Alarms.Alarm;
import dev.millrace.coordinator.Reply;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Overview;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.Phase;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
import dev.millrace.transaction.api.TransactionRequest.Init;
import java.util.ArrayList;
import java.util.List;

/**
 * One transactional id: who holds it, and its latest transaction. The next transaction opens only
 * when every part has the last one's marker.
 */
final class TransactionalId {
  /** How long an answer waits for markers. Mostly they take a moment, which saves a retry. */
  static final long MARKER_WAIT_MS = 1_000;

  /**
   * A completion need not be stored, since markers can be sent again. It is left for so long that
   * replicas flush the markers first, and that a busy producer's next transaction stands in for it.
   */
  static final long STORE_COMPLETION_MS = 3_000;

  private final String name;
  private final World world;
  private final Runnable onExpiry;
  private final Alarm due;
  private final Alarm endOfWait;
  private List<Runnable> waiting = new ArrayList<>();
  private Standing standing;
  private boolean isStored = true;

  TransactionalId(String name, Standing standing, World world, Runnable onExpiry) {
    this.name = name;
    this.standing = standing;
    this.world = world;
    this.onExpiry = onExpiry;
    due = world.alarms().create(this::onDue);
    endOfWait = world.alarms().create(this::wake);
    world.quota().add(standing.bytes(name));
  }

  /** Takes up what its standing calls for, the same live and after loading. */
  void resume() {
    if (standing.phase().isEnding()) {
      due.cancel();
      boolean commits = standing.phase().commits();
      world
          .outbox()
          .deliver(
              new Decision(
                  name, standing.marked(), commits, standing.position(), standing.parts()));
    } else if (standing.phase() == Phase.ONGOING) {
      setDue(standing.startedMs(), standing.timeoutMs());
    } else {
      setDue(standing.changedMs(), world.rules().idExpiryMs());
    }
  }

  void store(Standing next) {
    write(next);
    resume();
  }

  void init(Init request, Reply<ProducerEpoch> reply) {
    ProducerEpoch claimant = request.current();
    if (claimant != null && !standing.isHeldBy(claimant) && !claimant.equals(standing.previous())) {
      reply.refuse(fenced(claimant));
      return;
    }
    if (standing.phase() == Phase.ONGOING) {
      abort(claimant != null);
    }
    if (standing.phase().isEnding()) {
      await(
          () -> {
            if (standing.phase().isEnding()) {
              reply.refuse(stillEnding());
            } else {
              init(request, reply);
            }
          });
      return;
    }
    // One that names its previous epoch has missed an answer, and gets the same again.
    boolean isRetry = claimant != null && claimant.equals(standing.previous());
    Standing next = (isRetry ? standing : standing.bumped(false)).renewed(request.spareId());
    store(Standing.empty(next.producer(), claimant, request.timeoutMs(), nowMs()));
    reply.answer(next.producer());
  }

  Enlisted enlist(Enlist request) {
    requireHolder(request.producer());
    if (standing.phase().isEnding()) {
      throw stillEnding();
    }
    Parts outside = request.parts().without(standing.parts());
    if (!request.adds() || (outside.count() == 0 && standing.phase() == Phase.ONGOING)) {
      return new Enlisted(standing.position(), outside);
    }
    Standing next = standing.adding(outside, world.outbox().position(), nowMs());
    Rules.checkParts(next.parts());
    world.quota().require(next.bytes(name) - standing.bytes(name), ErrorCode.POLICY_VIOLATION);
    store(next);
    return new Enlisted(next.position(), Parts.NONE);
  }

  void end(End request, Reply<ProducerEpoch> reply) {
    if (request.bumps() && request.producer().equals(standing.previous())) {
      endAgain(request);
    } else {
      requireHolder(request.producer());
      endAsHolder(request);
    }
    ProducerEpoch next = standing.producer();
    if (standing.phase().isEnding()) {
      await(() -> reply.answer(next));
    } else {
      reply.answer(next);
    }
  }

  void complete() {
    become(standing.completed(nowMs()));
    isStored = false;
    due.setIn(STORE_COMPLETION_MS);
    wake();
  }

  Overview overview() {
    return new Overview(
        name,
        standing.producer(),
        standing.phase(),
        standing.timeoutMs(),
        standing.startedMs(),
        standing.parts());
  }

  private void endAsHolder(End request) {
    Phase phase = standing.phase();
    if (phase != Phase.ONGOING && !request.bumps()) {
      requireOutcome(request.commits());
      return;
    }
    if (phase.isEnding()) {
      throw stillEnding();
    }
    // A producer may abort without knowing whether any of its writes has opened a transaction.
    if (phase != Phase.ONGOING && request.commits()) {
      throw new Refusal(ErrorCode.INVALID_TXN_STATE, "There is no open transaction to commit");
    }
    Standing next = standing.decided(request.commits(), world.outbox().position(), nowMs());
    store(request.bumps() ? next.bumped(true).renewed(request.spareId()) : next);
  }

  /** The epoch has moved on: by this very request, or because the transaction timed out. */
  private void endAgain(End request) {
    if (!standing.phase().isDecided()) {
      throw fenced(request.producer());
    }
    requireOutcome(request.commits());
    if (standing.producer().isSpent()) {
      write(standing.renewed(request.spareId()));
      if (!standing.phase().isEnding()) {
        resume();
      }
    }
  }

  private void requireOutcome(boolean commits) {
    Phase phase = standing.phase();
    if (!phase.isDecided()) {
      throw new Refusal(ErrorCode.INVALID_TXN_STATE, "There is no open transaction to end");
    }
    if (phase.commits() != commits) {
      throw new Refusal(
          ErrorCode.INVALID_TXN_STATE,
          "The transaction was " + (phase.commits() ? "committed" : "aborted, or timed out"));
    }
  }

  private void requireHolder(ProducerEpoch claimant) {
    if (standing.isHeldBy(claimant)) {
      return;
    }
    if (claimant.id() == standing.producer().id() || claimant.equals(standing.previous())) {
      throw fenced(claimant);
    }
    throw new Refusal(
        ErrorCode.INVALID_PRODUCER_ID_MAPPING,
        "Producer %d does not hold the transactional id '%s'".formatted(claimant.id(), name));
  }

  /** Under a new epoch, so that the holder's further writes cannot pass for a new transaction. */
  private void abort(boolean holderMayFollow) {
    store(standing.decided(false, world.outbox().position(), nowMs()).bumped(holderMayFollow));
  }

  private void onDue() {
    if (standing.phase() == Phase.ONGOING) {
      String text = "The transaction of '%s' is aborted, because it has taken over its %d ms";
      world.outbox().report(text.formatted(name, standing.timeoutMs()));
      abort(true);
    } else if (!isStored) {
      store(standing);
    } else {
      world.outbox().store(new Entry(name, null));
      world.quota().add(-standing.bytes(name));
      onExpiry.run();
    }
  }

  /** A clock that is behind the one that noted {@code sinceMs} adds nothing to the span. */
  private void setDue(long sinceMs, long spanMs) {
    long leftMs = spanMs - Math.max(0, nowMs() - sinceMs);
    due.setIn(Math.min(leftMs, Long.MAX_VALUE / 2));
  }

  private void await(Runnable next) {
    waiting.add(next);
    if (!endOfWait.isSet()) {
      endOfWait.setIn(MARKER_WAIT_MS);
    }
  }

  private void wake() {
    endOfWait.cancel();
    List<Runnable> woken = waiting;
    waiting = new ArrayList<>();
    woken.forEach(Runnable::run);
  }

  private void write(Standing next) {
    world.outbox().store(new Entry(name, next));
    become(next);
    isStored = true;
  }

  private void become(Standing next) {
    world.quota().add(next.bytes(name) - standing.bytes(name));
    standing = next;
  }

  private long nowMs() {
    return world.clock().wallMs();
  }

  private Refusal fenced(ProducerEpoch claimant) {
    return new Refusal(
        ErrorCode.PRODUCER_FENCED,
        "Epoch %d of '%s' is over: its transaction has ended or timed out, or another producer has the id"
            .formatted(claimant.epoch(), name));
  }

  private static Refusal stillEnding() {
    return new Refusal(
        ErrorCode.CONCURRENT_TRANSACTIONS, "The last transaction is still being ended; try again");
  }
}
