package dev.millrace.metadata.store;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import io.vertx.core.Future;
import java.util.List;

/** Where the controller's decisions are made durable: a journal on one node, Raft in a cluster. */
public interface MetadataLog {
  /**
   * Stores the entry and has every node {@link MetadataView#apply} it. It never blocks, and the
   * future may complete on any thread.
   *
   * @return what {@code apply} gave here. It fails with {@code NOT_CONTROLLER} if the entry was
   *     surely not stored, and with {@code REQUEST_TIMED_OUT} if it may yet be.
   */
  Future<Boolean> append(List<MetadataChange> entry);

  /** Never blocks. Throws {@code NOT_CONTROLLER} unless this node leads the log. */
  QuorumStatus describeQuorum(long nowMs);

  /**
   * Succeeds only if this node led the log at some time after the call, and has applied all that
   * came before. It stores an entry that no node applies: Ratis answers a read without asking the
   * majority again, as long as its own commit index has not moved.
   */
  default Future<Void> confirmLeadership() {
    return append(List.of(new MetadataChange.VersionReached(0))).mapEmpty();
  }
}
