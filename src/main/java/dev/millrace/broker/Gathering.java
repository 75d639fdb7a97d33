package dev.millrace.broker;

import dev.millrace.broker.Fetch.Want;
import dev.millrace.bus.Courier;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.Position;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.partition.PartitionRequest.Standing;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fills one fetch from the partitions that have records, with the result of reading them one after
 * another in the order asked. To save round trips it reads them in waves, as many at once as are
 * sure or likely to fit, and reads again any that turn out not to.
 */
final class Gathering {
  /** Each partition read pins a file until the client has taken it. */
  private static final int MAX_PARTITIONS_READ = 512;

  private final Courier courier;
  private final Owners owners;
  private final List<Want> wants;
  private final boolean stableOnly;
  private final List<Fetched> fetched = new ArrayList<>();
  private final List<Integer> unread = new ArrayList<>();
  private List<Standing> standings = List.of();
  private int next;
  private long bytesLeft;
  private int partitionsRead;

  Gathering(Courier courier, Owners owners, List<Want> wants, Fetch.Limits limits) {
    this.courier = courier;
    this.owners = owners;
    this.wants = wants;
    bytesLeft = Math.max(limits.maxBytes(), 0);
    stableOnly = limits.stableOnly();
  }

  static void releaseSample(Standing standing) {
    if (standing instanceof Standing.Open open && open.sample() != null) {
      open.sample().payload().release();
    }
  }

  /** Takes the samples over. */
  Future<List<Fetched>> read(List<Standing> found) {
    standings = new ArrayList<>(found);
    for (int i = 0; i < wants.size(); i++) {
      long offset = wants.get(i).position().offset();
      if (standings.get(i) instanceof Standing.Open open) {
        fetched.add(new Fetched.Records(new Chunk(MemoryPayload.EMPTY, offset, open.bounds())));
        if (open.bounds().end(stableOnly) > offset) {
          unread.add(i);
        }
      } else if (standings.get(i) instanceof Standing.Closed closed) {
        fetched.add(new Fetched.Failed(new Refusal(closed.code(), closed.message())));
      }
    }
    return wave(1).andThen(unused -> standings.forEach(Gathering::releaseSample));
  }

  private Future<List<Fetched>> wave(int leastReads) {
    boolean isFull =
        partitionsRead >= MAX_PARTITIONS_READ
            || (partitionsRead > 0 && bytesLeft < Batch.HEADER_BYTES);
    if (next == unread.size() || isFull) {
      return Future.succeededFuture(fetched);
    }
    List<Future<Chunk>> reads = new ArrayList<>();
    long promised = 0;
    int most = Math.min(unread.size() - next, MAX_PARTITIONS_READ - partitionsRead);
    while (reads.size() < most) {
      int index = unread.get(next + reads.size());
      Want want = wants.get(index);
      int maxBytes = (int) Math.max(0, Math.min(want.maxBytes(), bytesLeft));
      promised += maxBytes;
      if (promised > bytesLeft && reads.size() >= leastReads) {
        break;
      }
      Position at = want.position();
      boolean atLeastOne = partitionsRead == 0 && reads.isEmpty();
      var read =
          new Read(at.partition(), at.leaderEpoch(), at.offset(), maxBytes, atLeastOne, stableOnly);
      Chunk sample = takeSample(index, maxBytes);
      reads.add(
          sample != null
              ? Future.succeededFuture(sample)
              : courier.ask(owners.of(at.partition()), read));
    }
    return Future.join(reads).transform(unused -> wave(accept(reads) ? 2 * reads.size() : 1));
  }

  /** A sample stands for a read if it fits. */
  private @Nullable Chunk takeSample(int index, int maxBytes) {
    if (standings.get(index) instanceof Standing.Open open
        && open.sample() != null
        && open.sample().payload().size() <= maxBytes) {
      standings.set(index, new Standing.Open(open.bounds(), null));
      return open.sample();
    }
    return null;
  }

  /** Keeps the reads up to the first that a read in turn would have made differently. */
  private boolean accept(List<Future<Chunk>> reads) {
    boolean inTurn = true;
    for (int i = 0; i < reads.size(); i++) {
      Future<Chunk> read = reads.get(i);
      Fetched outcome =
          read.succeeded()
              ? new Fetched.Records(read.result())
              : new Fetched.Failed(Refusal.of(read.cause()));
      inTurn &= i == 0 || (partitionsRead > 0 && outcome.size() <= bytesLeft);
      if (inTurn) {
        fetched.set(unread.get(next++), outcome);
        bytesLeft -= outcome.size();
        partitionsRead += outcome.size() > 0 ? 1 : 0;
      } else {
        outcome.release();
      }
    }
    return inTurn;
  }
}
