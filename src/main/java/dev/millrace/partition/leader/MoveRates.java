package dev.millrace.partition.leader;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.replica.PartitionMeters;
import java.util.HashSet;
import java.util.Set;

/**
 * Divides {@code cluster.move-bytes-per-second} among the fetch sessions that copy moving replicas,
 * so that no node sends or receives more than that. Every leader works the shares out from the
 * metadata, so they need no messages.
 */
public final class MoveRates {
  /** Counting visits every partition, and each move that completes changes the metadata. */
  private static final long RECOUNT_MS = 250;

  /**
   * A read must be short, since live writes wait behind it. But at the default rate it is too large
   * for the follower's write-ahead log, whose syncs they wait for too.
   */
  private static final int READS_PER_SECOND = 64;

  private record Session(Address leader, Address follower) {}

  private final Loop loop;
  private final MetadataView view;
  private final PartitionMeters meters;
  private final long bytesPerSecond;
  private final Set<Session> sessions = new HashSet<>();
  private long countedVersion;
  private long recountAtMs = Long.MIN_VALUE;

  /** A rate of 0 is no limit. */
  public MoveRates(Loop loop, MetadataView view, PartitionMeters meters, long bytesPerSecond) {
    this.loop = loop;
    this.view = view;
    this.meters = meters;
    this.bytesPerSecond = bytesPerSecond == 0 ? Long.MAX_VALUE : bytesPerSecond;
  }

  long readBytes() {
    return Math.max(1, bytesPerSecond / READS_PER_SECOND);
  }

  void recordSent(long bytes) {
    meters.recordMoved(bytes);
  }

  /** How long a session between these nodes must take over this many bytes. */
  double durationMs(long bytes, int leader, int follower) {
    recount();
    int sending = 0;
    int receiving = 0;
    for (Session session : sessions) {
      sending += session.leader().node() == leader ? 1 : 0;
      receiving += session.follower().node() == follower ? 1 : 0;
    }
    return 1000.0 * bytes * Math.max(1, Math.max(sending, receiving)) / bytesPerSecond;
  }

  private void recount() {
    Metadata metadata = view.current();
    if (metadata.version() != countedVersion && loop.monotonicMs() >= recountAtMs) {
      countedVersion = metadata.version();
      recountAtMs = loop.monotonicMs() + RECOUNT_MS;
      sessions.clear();
      metadata.forEachPartition((id, state) -> count(metadata, id, state));
    }
  }

  private void count(Metadata metadata, PartitionId id, PartitionState state) {
    if (state.reassignment() == null) {
      return;
    }
    NodeRegistration leader = metadata.registration(state.leader());
    for (int node : state.replicas()) {
      NodeRegistration follower = metadata.registration(node);
      if (leader != null && follower != null && !follower.fenced() && state.isAdding(node)) {
        sessions.add(new Session(leader.node().ownerOf(id), follower.node().ownerOf(id)));
      }
    }
  }
}
