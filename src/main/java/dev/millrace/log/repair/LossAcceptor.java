package dev.millrace.log.repair;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.state.KnownDamage;
import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.model.Workers;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.TransactionMarker;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the other replicas when an operator gives damaged records up. It first copies each
 * range's bytes aside, and then answers with an empty batch, such as compaction leaves.
 */
public final class LossAcceptor implements RepairSource {
  private static final int COPY_BYTES = 1 << 20;

  /**
   * What became of one damaged range.
   *
   * @param keptFile null if none of its bytes were left
   */
  public record Outcome(
      long fromOffset, long toOffset, boolean isCorrected, @Nullable Path keptFile) {}

  private final Disk disk;
  private final Workers workers;
  private final KnownDamage damage;
  private final AbortedTxnCache aborts;
  private final Path keptFolder;
  private final Predicate<Batch> acceptsCorrection;
  private final NavigableMap<Long, Outcome> outcomes = new TreeMap<>();

  /** {@code acceptsCorrection} must check more than the checksum, which a correction uses up. */
  public LossAcceptor(
      Disk disk,
      Workers workers,
      KnownDamage damage,
      AbortedTxnCache aborts,
      Path keptFolder,
      Predicate<Batch> acceptsCorrection) {
    this.disk = disk;
    this.workers = workers;
    this.damage = damage;
    this.aborts = aborts;
    this.keptFolder = keptFolder;
    this.acceptsCorrection = acceptsCorrection;
  }

  public List<Outcome> outcomes() {
    return List.copyOf(outcomes.values());
  }

  @Override
  public Future<RepairData> read(RepairRead request) {
    DamagedRange range = Objects.requireNonNull(damage.at(request.offset()));
    return workers
        .run(() -> replace(range, request))
        .map(batch -> new RepairData(batch.slice(), batch.nextOffset(), Long.MAX_VALUE));
  }

  /** A range is asked for more than once, and in pieces if it spans leader epochs. */
  private Batch replace(DamagedRange range, RepairRead request) throws IOException {
    long from = range.from().offset();
    long to = range.to().offset();
    Batch batch = DamagedBytes.read(disk, range).corrected(request.epoch());
    boolean isCorrected =
        batch != null
            && request.upToOffset() == to
            && request.minOffset() <= batch.baseOffset()
            && acceptsCorrection.test(batch);
    if (!outcomes.containsKey(from)) {
      outcomes.put(from, new Outcome(request.offset(), to, isCorrected, keep(range)));
    }
    return isCorrected && batch != null ? batch : gapFor(request);
  }

  /**
   * Without its marker, Kafka's consumers would take an abort to cover the producer's next records.
   */
  private Batch gapFor(RepairRead request) {
    for (AbortedTxn aborted : aborts.overlapping(request.offset(), request.upToOffset())) {
      if (aborted.markerOffset() < request.upToOffset()) {
        var marker =
            new TransactionMarker(
                aborted.producerId(), (short) 0, false, 0, TransactionMarker.NO_DECISION_POSITION);
        Batch batch = Batch.of(marker.toBatch(0));
        batch.assignOffset(aborted.markerOffset(), request.epoch());
        return batch;
      }
    }
    return BatchBuilder.empty(request.upToOffset() - 1, request.epoch());
  }

  private @Nullable Path keep(DamagedRange range) throws IOException {
    if (!disk.exists(range.file())) {
      return null;
    }
    try (DiskFile segment = disk.openExisting(range.file())) {
      long start = range.from().position();
      long size = Math.min(range.to().position(), segment.size()) - start;
      if (size <= 0) {
        return null;
      }
      disk.createDirectoriesDurably(keptFolder);
      Path path = keptFolder.resolve(range.from().offset() + "-" + range.to().offset() + ".bytes");
      try (DiskFile kept = disk.open(path)) {
        for (long done = 0; done < size; done += COPY_BYTES) {
          byte[] bytes = new byte[(int) Math.min(COPY_BYTES, size - done)];
          segment.readAroundBadBlocks(start + done, ByteBuffer.wrap(bytes));
          kept.write(done, ByteBuffer.wrap(bytes));
        }
        kept.sync();
      }
      disk.syncDirectory(keptFolder);
      return path;
    }
  }
}
