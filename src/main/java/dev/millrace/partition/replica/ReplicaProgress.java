package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.metadata.progress.ReplicaMark.Kind;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/**
 * Compares a replica's log with the mark that its node has kept of it, and so knows an emptied
 * folder or an old copy from a complete log. It gives the marks to keep, and does no I/O.
 */
public final class ReplicaProgress {
  private static final int NOT_SEEN = -2;

  private final int node;
  private final Log log;
  private final long restoredHighWatermark;

  /** The stored mark, for as long as the log falls short of it. */
  private @Nullable ReplicaMark missed;

  /** See {@link Kind#INCOMPLETE}. */
  private boolean isIncomplete;

  /** Whether other replicas may have removed tombstones and markers that this log has not got. */
  private boolean mayPredateCompaction;

  /**
   * Whether the log has records that no mark knows of. If the partition is moving here, they may be
   * what a crash left of a deletion in data format 1, which passes for a log that starts later.
   */
  private boolean mayLackStart;

  /** Set from the moment that an incomplete log has caught up, until its mark is stored. */
  private @Nullable Promise<Void> markStored;

  private int partitionEpoch = NOT_SEEN;
  private boolean wasFollowing;

  ReplicaProgress(int node, Log log, ReplicaMark stored) {
    this.node = node;
    this.log = log;
    boolean isHeld = holds(stored);
    restoredHighWatermark = Math.max(log.startOffset(), isHeld ? stored.offset() : 0);
    missed = isHeld ? null : stored;
    isIncomplete = stored.isIncomplete() || (!isHeld && stored.kind() != Kind.EXACT);
    mayPredateCompaction = hasLostRecords();
    mayLackStart = stored.offset() == 0 && log.endOffset() > 0;
  }

  /** Whether the log lacks records that it once had, or may. */
  public boolean hasLostRecords() {
    return missed != null || isIncomplete;
  }

  /**
   * The controller elects a partition's only replica without asking about its log, so that replica
   * has to refuse. It may lead once an operator has given up on what it lacks.
   */
  public boolean mustNotLead(PartitionState state) {
    return hasLostRecords()
        && state.replicationFactor() == 1
        && state.leader() == node
        && (missed == null ? restoredHighWatermark : missed.offset()) >= state.resumeOffset();
  }

  /**
   * Whether the log has to be copied from its start, as an old compacted one has: it could bring
   * back keys whose tombstones are gone. Once it is not, the fetches that follow keep it current.
   */
  public boolean checkStale(boolean wasCompacted) {
    mayPredateCompaction &= wasCompacted && log.endOffset() > 0;
    mayLackStart &= log.endOffset() > 0;
    return mayPredateCompaction || mayLackStart;
  }

  /** Whether a restart may find this replica's mark incomplete. */
  public boolean isStoredAsIncomplete() {
    return isIncomplete || awaitedStore() != null;
  }

  /**
   * Call when the log has all that its leader knows to be committed. Completes once that is stored.
   */
  public Future<Void> onCaughtUp() {
    if (isIncomplete || markStored == null) {
      markStored = Promise.promise();
    }
    isIncomplete = false;
    return markStored.future();
  }

  /** For whoever stores the mark to complete, or null if nothing waits for that. */
  public @Nullable Promise<Void> awaitedStore() {
    return markStored == null || markStored.future().isComplete() ? null : markStored;
  }

  long restoredHighWatermark() {
    return restoredHighWatermark;
  }

  void onPartitionState(PartitionState state) {
    // A move off this node and one back take two epochs, and tombstones do not wait in between.
    mayPredateCompaction |= state.isAdding(node) && state.partitionEpoch() - 2 >= partitionEpoch;
    mayLackStart &= state.isAdding(node) && !state.isr().contains(node);
    partitionEpoch = state.partitionEpoch();
    // Nobody compares logs with such a mark any more, so it cannot show that this one is whole.
    isIncomplete |= missed != null && missed.offset() < state.resumeOffset();
    // One change can let a follower into the ISR, and end a move that leaves it the only replica.
    boolean wasAdmitted = wasFollowing || !mustNotLead(state);
    wasFollowing = state.hasLeader() && state.leader() != node;
    if (state.isr().contains(node) && wasAdmitted) {
      missed = null;
      isIncomplete = false;
      mayPredateCompaction = false;
    }
  }

  void onCommittedRecordsDropped() {
    isIncomplete = true;
  }

  /** {@code isClosed} says that the log is flushed, and takes no more appends. */
  ReplicaMark mark(long highWatermark, boolean isClosed) {
    // With a mark, a log that may lack its start would pass for whole after a restart.
    long offset = mayLackStart ? 0 : Math.min(highWatermark, log.syncedOffset());
    if (missed != null && offset >= missed.offset()) {
      missed = null;
    }
    Kind kind = isClosed && offset == log.endOffset() && offset > 0 ? Kind.EXACT : Kind.AT_LEAST;
    ReplicaMark mark = missed == null ? new ReplicaMark(offset, epochBefore(offset), kind) : missed;
    return isIncomplete ? mark.as(Kind.INCOMPLETE) : mark;
  }

  private boolean holds(ReplicaMark mark) {
    int epoch = epochBefore(mark.offset());
    return mark.offset() <= log.endOffset()
        && (epoch == mark.epoch()
            || epoch == ReplicaMark.UNKNOWN_EPOCH
            || mark.epoch() == ReplicaMark.UNKNOWN_EPOCH);
  }

  /** Damage that recovery met may hide the start of an epoch. */
  private int epochBefore(long offset) {
    return offset <= log.startOffset() || log.damage().hidesEpochAt(offset - 1)
        ? ReplicaMark.UNKNOWN_EPOCH
        : log.epochAt(offset - 1).orElse(ReplicaMark.UNKNOWN_EPOCH);
  }
}
