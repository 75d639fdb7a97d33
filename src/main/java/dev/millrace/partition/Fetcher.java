package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.log.Log;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.Replicate.Cargo;
import dev.millrace.partition.Replicate.Shipment;
import dev.millrace.partition.Replicate.Tail;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The followers' end of the {@link Replicate} requests to one verticle of another node. */
final class Fetcher {
  /**
   * The usual cause is that one node has seen a change of the metadata a moment before the other.
   */
  private static final long SHORT_PAUSE_MS = 25;

  private static final long LONG_PAUSE_MS = 500;

  private final Surroundings around;
  private final Loop loop;
  private final Address leader;
  private final Map<PartitionId, Partition> partitions = new LinkedHashMap<>();
  private final Map<PartitionId, Tail> announced = new HashMap<>();
  private final Set<PartitionId> toAnnounce = new LinkedHashSet<>();
  private long session;
  private long sequence;
  private int unanswered;
  private int failuresInARow;
  private boolean sendScheduled;

  Fetcher(Surroundings around, Address leader) {
    this.around = around;
    this.loop = around.loop();
    this.leader = leader;
  }

  void add(Partition partition) {
    partitions.put(partition.id(), partition);
    announce(partition);
  }

  void remove(Partition partition) {
    partitions.remove(partition.id());
    announced.remove(partition.id());
    toAnnounce.remove(partition.id());
  }

  @SuppressWarnings("ReferenceEquality") // It may have been deleted, and opened anew.
  private void announce(Partition partition) {
    if (partitions.get(partition.id()) == partition) {
      toAnnounce.add(partition.id());
      scheduleSend();
    }
  }

  private void scheduleSend() {
    if (!sendScheduled) {
      sendScheduled = true;
      loop.endOfTurn(this::send);
    }
  }

  private void send() {
    List<Tail> tails = new ArrayList<>();
    List<PartitionId> ids = List.copyOf(toAnnounce);
    toAnnounce.clear();
    sendScheduled = false;
    for (PartitionId id : ids) {
      Partition partition = partitions.get(id);
      if (partition != null && !announced.containsKey(id) && isReady(partition)) {
        Log log = partition.log();
        int lastEpoch = log.lastEpoch().orElse(Replicate.NO_EPOCH);
        var tail =
            new Tail(
                id,
                partition.placement().leaderEpoch(),
                partition.placement().version(),
                log.startOffset(),
                log.endOffset(),
                lastEpoch,
                new Replicate.Compacting(log.compactedOffset(), partition.compactionLimits()));
        announced.put(id, tail);
        tails.add(tail);
      }
    }
    if (!tails.isEmpty() || (unanswered == 0 && !announced.isEmpty())) {
      ask(tails);
    }
  }

  /** A tail is announced only when it is at rest, and as safe as the topic asks. */
  private boolean isReady(Partition partition) {
    if (partition.atRest().isComplete()) {
      partition.follow(Copying.prepare(partition));
    }
    boolean isReady = partition.atRest().isComplete();
    if (!isReady) {
      partition.atRest().onComplete(unused -> announce(partition));
    }
    return isReady && partition.isFollowing();
  }

  private void ask(List<Tail> tails) {
    long askedIn = session;
    unanswered++;
    around
        .courier()
        .ask(
            leader,
            new Replicate(around.courier().address(), around.run(), session, sequence++, tails))
        .onComplete(
            (shipments, failure) -> {
              if (askedIn != session) {
                return;
              }
              if (failure != null) {
                startOver();
                return;
              }
              unanswered--;
              failuresInARow = 0;
              shipments.forEach(this::receive);
              scheduleSend();
            });
  }

  /** Nobody knows which announcements arrived, or which shipments were lost. */
  private void startOver() {
    session++;
    sequence = 0;
    unanswered = 0;
    announced.clear();
    loop.after(
        Math.min(LONG_PAUSE_MS, SHORT_PAUSE_MS * ++failuresInARow),
        () -> {
          toAnnounce.addAll(partitions.keySet());
          scheduleSend();
        });
  }

  private void receive(Shipment shipment) {
    PartitionId id = shipment.to().partition();
    Partition partition = partitions.get(id);
    if (partition == null || !announced.remove(id, shipment.to())) {
      return;
    }
    if (shipment.cargo() instanceof Cargo.Refused refused) {
      boolean isLasting =
          refused.code() == ErrorCode.CORRUPT_MESSAGE
              || refused.code() == ErrorCode.KAFKA_STORAGE_ERROR;
      loop.after(isLasting ? LONG_PAUSE_MS : SHORT_PAUSE_MS, () -> announce(partition));
      return;
    }
    Future<Void> applied = Copying.apply(partition, shipment.cargo(), around);
    partition.follow(applied);
    applied
        .onSuccess(unused -> announce(partition))
        .onFailure(unused -> loop.after(LONG_PAUSE_MS, () -> announce(partition)));
  }
}
