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

  Future<List<Fetched>> read(List<Standing> standings) {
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
    return wave(1);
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
      Want want = wants.get(unread.get(next + reads.size()));
      int maxBytes = (int) Math.max(0, Math.min(want.maxBytes(), bytesLeft));
      promised += maxBytes;
      if (promised > bytesLeft && reads.size() >= leastReads) {
        break;
      }
      Position at = want.position();
      boolean atLeastOne = partitionsRead == 0 && reads.isEmpty();
      var read =
          new Read(at.partition(), at.leaderEpoch(), at.offset(), maxBytes, atLeastOne, stableOnly);
      reads.add(courier.ask(owners.of(at.partition()), read));
    }
    return Future.join(reads).transform(unused -> wave(accept(reads) ? 2 * reads.size() : 1));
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
