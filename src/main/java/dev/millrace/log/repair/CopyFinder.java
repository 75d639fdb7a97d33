package dev.millrace.log.repair;

import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.state.LogState;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Asks the other replicas for a damaged range, piece by piece. */
record CopyFinder(LogState log, RepairSource source) {
  /** Batches for the offsets from this one on. */
  record Found(long offset, RepairData data) {}

  /** The first batches between these offsets that any replica has. */
  Future<Optional<Found>> first(long fromOffset, long toOffset, int maxBytes) {
    Promise<Optional<Found>> found = Promise.promise();
    find(fromOffset, fromOffset, toOffset, maxBytes, found);
    return found.future();
  }

  private void find(
      long minOffset, long from, long toOffset, int maxBytes, Promise<Optional<Found>> found) {
    long offset = Math.max(from, log.startOffset());
    RepairRead request = offset < toOffset ? request(minOffset, offset, toOffset, maxBytes) : null;
    if (request == null) {
      found.complete(Optional.empty());
      return;
    }
    source
        .read(request)
        .onFailure(found::fail)
        .onSuccess(
            data -> {
              if (data.hasBatches()) {
                found.complete(Optional.of(new Found(offset, data)));
              } else {
                find(minOffset, Math.max(data.nextOffset(), offset + 1), toOffset, maxBytes, found);
              }
            });
  }

  /**
   * Where damage hides the epoch, the first batch after it stands in. Null if there is none yet:
   * another replica's records at these offsets need not be the ones that were here.
   */
  private @Nullable RepairRead request(long minOffset, long offset, long toOffset, int maxBytes) {
    LeaderEpochHistory epochs = log.epochs();
    long certainOffset = log.damage().skipHiddenEpochs(offset);
    if (epochs.at(certainOffset).isEmpty()) {
      certainOffset = epochs.nextStartAfter(certainOffset);
    }
    if (certainOffset >= log.endOffset()) {
      return null;
    }
    long upTo = Math.min(toOffset, epochs.nextStartAfter(certainOffset));
    UnappliedRange unapplied = log.damage().unapplied();
    if (unapplied != null && offset < unapplied.fromOffset()) {
      upTo = Math.min(upTo, unapplied.fromOffset());
    }
    return new RepairRead(
        minOffset,
        offset,
        upTo,
        epochs.at(offset).orElse(Integer.MIN_VALUE),
        epochs.at(certainOffset).orElseThrow(),
        offset < log.compactionCheckpoint().offset(),
        maxBytes);
  }
}
