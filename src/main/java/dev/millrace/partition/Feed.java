package dev.millrace.partition;

import dev.millrace.bus.Loop;
import dev.millrace.log.CompactionLimits;
import dev.millrace.log.EpochEnd;
import dev.millrace.log.Log;
import dev.millrace.log.Slice;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Replicate.Cargo;
import dev.millrace.partition.Replicate.Shipment;
import dev.millrace.partition.Replicate.Tail;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The leaders' end of one session of {@link Replicate} requests. */
final class Feed {
  private static final int SHIPMENT_BYTES = 1 << 20;
  private static final int MAX_HELD_BYTES = 4 << 20;

  private final Loop loop;
  private final Partitions partitions;
  private final Replicate first;
  private final Map<PartitionId, Wish> wishes = new HashMap<>();
  private final Set<Wish> due = new LinkedHashSet<>();
  private List<Shipment> ready = new ArrayList<>();
  private long heldBytes;
  private long nextSequence;
  private long lastRequestMs;
  private @Nullable Promise<List<Shipment>> waiting;
  private boolean turnEndScheduled;

  Feed(Loop loop, Partitions partitions, Replicate first) {
    this.loop = loop;
    this.partitions = partitions;
    this.first = first;
  }

  boolean isContinuedBy(Replicate request) {
    return isSameSession(request) && request.sequence() == nextSequence;
  }

  boolean isSameSession(Replicate request) {
    return request.run().equals(first.run()) && request.session() == first.session();
  }

  long lastRequestMs() {
    return lastRequestMs;
  }

  Future<List<Shipment>> onRequest(Replicate request) {
    nextSequence++;
    lastRequestMs = loop.steadyMs();
    answer();
    Promise<List<Shipment>> answer = Promise.promise();
    waiting = answer;
    request.tails().forEach(this::consider);
    shipAtEndOfTurn();
    return answer.future();
  }

  /** Answers the waiting request, with nothing if need be. */
  void answer() {
    Promise<List<Shipment>> answer = waiting;
    if (answer != null) {
      List<Shipment> shipments = ready;
      waiting = null;
      ready = new ArrayList<>();
      heldBytes -= shipments.stream().mapToLong(shipment -> sizeOf(shipment.cargo())).sum();
      answer.complete(shipments);
    }
  }

  void close() {
    answer();
    List.copyOf(wishes.values()).forEach(Wish::withdraw);
  }

  private void consider(Tail tail) {
    Wish earlier = wishes.get(tail.partition());
    if (earlier != null) {
      earlier.withdraw();
    }
    try {
      Leader leader = partitions.leading(tail.partition(), tail.leaderEpoch());
      if (tail.placementVersion() > leader.partition().placement().version()) {
        // It may be a new replica, whose progress there is no place for yet.
        throw new Refusal(ErrorCode.UNKNOWN_LEADER_EPOCH, "The follower's metadata is newer");
      }
      Cargo divergence = divergence(tail, leader.partition().log());
      if (divergence != null) {
        ready.add(new Shipment(tail, divergence));
        return;
      }
      var wish = new Wish(tail, leader);
      wishes.put(tail.partition(), wish);
      leader.watch(wish);
      leader.onFetch(first.follower().node(), first.run(), tail);
      wish.onLogChanged();
    } catch (Refusal refusal) {
      ready.add(new Shipment(tail, new Cargo.Refused(refusal.code())));
    }
  }

  /** Two logs that have a record of the same epoch at the same offset agree up to there. */
  private static @Nullable Cargo divergence(Tail tail, Log log) {
    var whole = new EpochEnd(tail.lastEpoch(), log.endOffset());
    EpochEnd shared =
        tail.lastEpoch() == Replicate.NO_EPOCH
            ? whole
            : log.endOfEpoch(tail.lastEpoch()).orElse(whole);
    boolean isEmpty = tail.startOffset() == tail.endOffset();
    boolean agrees =
        isEmpty
            ? tail.endOffset() <= log.endOffset()
            : shared.epoch() == tail.lastEpoch() && tail.endOffset() <= shared.endOffset();
    return agrees ? null : new Cargo.Diverged(shared.epoch(), shared.endOffset());
  }

  private void shipAtEndOfTurn() {
    if (!turnEndScheduled) {
      turnEndScheduled = true;
      loop.endOfTurn(this::ship);
    }
  }

  private void ship() {
    while (waiting != null && !due.isEmpty() && heldBytes < MAX_HELD_BYTES) {
      load(due.iterator().next());
    }
    turnEndScheduled = false;
    if (!ready.isEmpty()) {
      answer();
    }
  }

  /** A cold read takes its time without holding up the other partitions. */
  private void load(Wish wish) {
    wish.withdraw();
    heldBytes += SHIPMENT_BYTES;
    read(wish.leader, wish.tail)
        .otherwise(
            failure ->
                new Cargo.Refused(
                    failure instanceof Refusal refusal
                        ? refusal.code()
                        : ErrorCode.KAFKA_STORAGE_ERROR))
        .onSuccess(
            cargo -> {
              heldBytes += sizeOf(cargo) - SHIPMENT_BYTES;
              ready.add(new Shipment(wish.tail, cargo));
              shipAtEndOfTurn();
            });
  }

  private static Future<Cargo> read(Leader leader, Tail tail) {
    Partition partition = leader.partition();
    Log log = partition.log();
    Bounds bounds = partition.bounds();
    long compacted = leader.compactedEverywhere();
    long from = Math.max(tail.endOffset(), bounds.startOffset());
    if (from >= log.endOffset()) {
      return Future.succeededFuture(
          new Cargo.Records(
              Unpooled.EMPTY_BUFFER, bounds.startOffset(), bounds.highWatermark(), compacted));
    }
    return Lookups.slice(partition, from, log.endOffset(), SHIPMENT_BYTES, true)
        .compose(Feed::copy)
        .map(
            batches -> {
              // While a cold read was out, the lead may have ended and the log been cut.
              partition.requireLeading(tail.leaderEpoch());
              return new Cargo.Records(
                  batches, bounds.startOffset(), bounds.highWatermark(), compacted);
            });
  }

  private static Future<ByteBuf> copy(Slice slice) {
    try {
      ByteBuf bytes = Unpooled.wrappedBuffer(new byte[slice.size()]).clear();
      slice.copyTo(bytes);
      return Future.succeededFuture(Unpooled.unreleasableBuffer(bytes));
    } catch (IOException e) {
      return Future.failedFuture(e);
    } finally {
      slice.release();
    }
  }

  private static int sizeOf(Cargo cargo) {
    return cargo instanceof Cargo.Records records ? records.batches().readableBytes() : 0;
  }

  /** An announced tail that has not had its shipment yet. */
  private final class Wish implements Leader.Watcher {
    private final Tail tail;
    private final Leader leader;

    Wish(Tail tail, Leader leader) {
      this.tail = tail;
      this.leader = leader;
    }

    @Override
    public void onLogChanged() {
      Log log = leader.partition().log();
      if (log.endOffset() > tail.endOffset() || log.startOffset() > tail.startOffset()) {
        due.add(this);
        shipAtEndOfTurn();
      }
    }

    /** A follower learns its limits from shipments, and an idle partition would have none. */
    @Override
    public void onCompactionUpkeep() {
      CompactionLimits known = tail.compacting().limits();
      CompactionLimits limits = leader.partition().compactionLimits();
      if (known.committedOffset() < limits.committedOffset()
          || known.tombstonesBelow() != limits.tombstonesBelow()) {
        due.add(this);
        shipAtEndOfTurn();
      }
    }

    @Override
    public void onClosed() {
      withdraw();
      ready.add(new Shipment(tail, new Cargo.Refused(ErrorCode.NOT_LEADER_OR_FOLLOWER)));
      shipAtEndOfTurn();
    }

    void withdraw() {
      leader.unwatch(this);
      due.remove(this);
      wishes.remove(tail.partition(), this);
    }
  }
}
