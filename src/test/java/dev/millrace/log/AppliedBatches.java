package dev.millrace.log;

import dev.millrace.log.state.LogStateMachine;
import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** A state that simply lists the batches it was given, so that a miss or a repeat shows. */
public final class AppliedBatches implements LogStateMachine {
  record Applied(long baseOffset, int checksum) {}

  final List<Applied> applied = new ArrayList<>();

  /** The base offsets of the batches whose headers compaction must leave. */
  final Set<Long> needed = new HashSet<>();

  int snapshots;

  @Override
  public void apply(Batch header, long nowMs) {
    applied.add(new Applied(header.baseOffset(), header.storedChecksum()));
  }

  @Override
  public byte[] snapshot() {
    snapshots++;
    ByteBuffer out = ByteBuffer.allocate(12 * applied.size());
    applied.forEach(each -> out.putLong(each.baseOffset).putInt(each.checksum));
    return out.array();
  }

  @Override
  public void restore(byte[] snapshot) {
    reset();
    if (snapshot.length % 12 != 0) {
      throw new IllegalArgumentException("the state is cut short");
    }
    for (ByteBuffer in = ByteBuffer.wrap(snapshot); in.hasRemaining(); ) {
      applied.add(new Applied(in.getLong(), in.getInt()));
    }
  }

  @Override
  public void skipDeleted() {}

  @Override
  public AbortedTxnCache aborts() {
    return AbortedTxnCache.NONE;
  }

  @Override
  public void evictAbortsBelow(long markerOffset) {}

  @Override
  public void reset() {
    applied.clear();
  }

  @Override
  public Predicate<Batch> neededHeaders() {
    Set<Long> offsets = Set.copyOf(needed);
    return header -> offsets.contains(header.baseOffset());
  }

  List<Long> offsets() {
    return applied.stream().map(Applied::baseOffset).toList();
  }
}
