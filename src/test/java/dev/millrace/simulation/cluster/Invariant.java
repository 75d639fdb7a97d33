package dev.millrace.simulation.cluster;

import java.util.function.Supplier;

/** What every run must keep to. {@link DataLossModel} says when the first two are excused. */
public enum Invariant {
  NO_ACKNOWLEDGED_RECORD_IS_LOST,
  NO_OFFSET_THAT_WAS_SEEN_CHANGES,
  NO_OFFSET_IS_USED_TWICE,
  THE_LAST_SOUND_COPY_IS_KEPT,
  A_SOUND_COPY_BECOMES_READABLE_ON_EVERY_REPLICA,
  IN_SYNC_REPLICAS_HOLD_WHAT_IS_COMMITTED,
  IN_SYNC_REPLICAS_HAVE_SYNCED_WHAT_IS_COMMITTED,
  NOTHING_IS_STORED_TWICE_OR_OUT_OF_ORDER,
  ONE_LEADER_AN_EPOCH,
  NOTHING_IS_ACKNOWLEDGED_ACROSS_A_SPLIT,
  A_TRANSACTION_IS_SEEN_WHOLE_OR_NOT_AT_ALL,
  NO_TRANSACTION_HANGS,
  COMPACTION_LEAVES_EACH_KEYS_NEWEST,
  AN_ACKNOWLEDGED_PUBLISH_IS_STORED_ONCE,
  A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER,
  NO_ACKNOWLEDGED_OFFSET_COMMIT_IS_LOST,
  A_GROUP_SKIPS_NO_RECORD,
  EACH_PARTITION_HAS_ONE_OWNER_IN_THE_GROUP,
  THE_CLUSTER_SETTLES,
  REPLICAS_CONVERGE,
  NOTHING_UNEXPECTED;

  static final class Violation extends AssertionError {
    private static final long serialVersionUID = 1L;

    Violation(Invariant invariant, String how) {
      super(invariant + ": " + how);
    }
  }

  public void require(boolean holds, Supplier<String> how) {
    if (!holds) {
      throw new Violation(this, how.get());
    }
  }
}
