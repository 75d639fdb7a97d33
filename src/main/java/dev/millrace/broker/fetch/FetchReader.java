package dev.millrace.broker.fetch;

import dev.millrace.bus.RpcEndpoint;
import dev.millrace.model.BrokerException;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.PositionStatus;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadPosition;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a fetch's partitions that have records, with the same result as reading them one after
 * another in the requested order. To save round trips it reads as many in parallel as are sure or
 * likely to fit, and reads again any that turn out not to.
 */
final class FetchReader {
  /** Each partition read pins a file until the client has taken it. */
  private static final int MAX_PARTITIONS_READ = 512;

  private final RpcEndpoint rpc;
  private final PartitionOwners owners;
  private final List<PartitionFetch> partitions;
  private final boolean readCommitted;
  private final List<FetchResult> fetched = new ArrayList<>();
  private final List<Integer> unread = new ArrayList<>();
  private List<PositionStatus> watchResults = List.of();
  private int next;
  private long bytesLeft;
  private int partitionsRead;

  FetchReader(
      RpcEndpoint rpc,
      PartitionOwners owners,
      List<PartitionFetch> partitions,
      FetchLimits limits) {
    this.rpc = rpc;
    this.owners = owners;
    this.partitions = partitions;
    bytesLeft = Math.max(limits.maxBytes(), 0);
    readCommitted = limits.readCommitted();
  }

  static void releasePrefetched(PositionStatus watchResult) {
    if (watchResult instanceof PositionStatus.Available readable && readable.prefetched() != null) {
      readable.prefetched().payload().release();
    }
  }

  /** Takes ownership of the records that came with the watch results. */
  Future<List<FetchResult>> read(List<PositionStatus> found) {
    watchResults = new ArrayList<>(found);
    for (int i = 0; i < partitions.size(); i++) {
      long offset = partitions.get(i).position().offset();
      if (watchResults.get(i) instanceof PositionStatus.Available readable) {
        fetched.add(
            new FetchResult.Records(
                new ReadResult(MemoryPayload.EMPTY, offset, readable.bounds())));
        if (readable.bounds().end(readCommitted) > offset) {
          unread.add(i);
        }
      } else if (watchResults.get(i) instanceof PositionStatus.Failed failed) {
        fetched.add(new FetchResult.Failed(new BrokerException(failed.code(), failed.message())));
      }
    }
    return readInParallel(1)
        .andThen(unused -> watchResults.forEach(FetchReader::releasePrefetched));
  }

  private Future<List<FetchResult>> readInParallel(int minReads) {
    boolean isFull =
        partitionsRead >= MAX_PARTITIONS_READ
            || (partitionsRead > 0 && bytesLeft < Batch.HEADER_BYTES);
    if (next == unread.size() || isFull) {
      return Future.succeededFuture(fetched);
    }
    List<Future<ReadResult>> reads = new ArrayList<>();
    long reservedBytes = 0;
    int maxReads = Math.min(unread.size() - next, MAX_PARTITIONS_READ - partitionsRead);
    while (reads.size() < maxReads) {
      int index = unread.get(next + reads.size());
      PartitionFetch partition = partitions.get(index);
      int maxBytes = (int) Math.max(0, Math.min(partition.maxBytes(), bytesLeft));
      reservedBytes += maxBytes;
      if (reservedBytes > bytesLeft && reads.size() >= minReads) {
        break;
      }
      ReadPosition at = partition.position();
      boolean atLeastOne = partitionsRead == 0 && reads.isEmpty();
      var read =
          new Read(
              at.partition(), at.leaderEpoch(), at.offset(), maxBytes, atLeastOne, readCommitted);
      ReadResult prefetched = takePrefetched(index, maxBytes);
      reads.add(
          prefetched != null
              ? Future.succeededFuture(prefetched)
              : rpc.call(owners.of(at.partition()), read));
    }
    return Future.join(reads)
        .transform(unused -> readInParallel(accept(reads) ? 2 * reads.size() : 1));
  }

  /** Records that came with the watch result replace a read, if they fit. */
  private @Nullable ReadResult takePrefetched(int index, int maxBytes) {
    if (watchResults.get(index) instanceof PositionStatus.Available readable
        && readable.prefetched() != null
        && readable.prefetched().payload().size() <= maxBytes) {
      watchResults.set(index, new PositionStatus.Available(readable.bounds(), null));
      return readable.prefetched();
    }
    return null;
  }

  /** Keeps the reads up to the first that sequential reading would have made differently. */
  private boolean accept(List<Future<ReadResult>> reads) {
    boolean matchesSequential = true;
    for (int i = 0; i < reads.size(); i++) {
      Future<ReadResult> read = reads.get(i);
      FetchResult outcome =
          read.succeeded()
              ? new FetchResult.Records(read.result())
              : new FetchResult.Failed(BrokerException.of(read.cause()));
      matchesSequential &= i == 0 || (partitionsRead > 0 && outcome.size() <= bytesLeft);
      if (matchesSequential) {
        fetched.set(unread.get(next++), outcome);
        bytesLeft -= outcome.size();
        partitionsRead += outcome.size() > 0 ? 1 : 0;
      } else {
        outcome.release();
      }
    }
    return matchesSequential;
  }
}
