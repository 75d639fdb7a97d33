package dev.millrace.log.recovery;

import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.segment.DamageScan;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LogState;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a recovered log the damage that recovery has signs of, on the same worker.
 *
 * @param stored what the folder says that its snapshots lack
 */
record RecoveredDamage(LogState log, @Nullable UnappliedRange stored) {
  private static final Logger LOG = LoggerFactory.getLogger(RecoveredDamage.class);

  /**
   * @param unreplayed the damage among the batches that were replayed
   * @param incomplete the base offsets of segments whose files are missing or short
   */
  void record(List<DamagedRange> unreplayed, Set<Long> incomplete) throws IOException {
    for (Segment segment : log.segments()) {
      if (incomplete.contains(segment.baseOffset())) {
        scan(segment, segment.baseOffset(), segment.endOffset());
      }
    }
    UnappliedRange unapplied =
        stored == null ? null : stored.within(log.startOffset(), log.endOffset());
    if (unapplied != null) {
      for (Segment segment : log.segmentsBetween(unapplied.fromOffset(), unapplied.toOffset())) {
        scan(segment, unapplied.fromOffset(), unapplied.toOffset());
      }
    }
    for (DamagedRange range : unreplayed) {
      log.addDamage(range);
      long from = Math.max(range.from().offset(), log.startOffset());
      unapplied =
          new UnappliedRange(from, range.to().offset(), range.to().offset()).with(unapplied);
    }
    log.damage().setUnapplied(unapplied);
    if (!Objects.equals(unapplied, stored)) {
      store(unapplied);
    }
  }

  private void scan(Segment segment, long fromOffset, long toOffset) throws IOException {
    DamageScan.ofOffsets(log.folder(), segment.info(), log.epochs(), fromOffset, toOffset)
        .found()
        .forEach(log::addDamage);
  }

  /** A disk too full for a name must not keep the log shut, since retention is what makes room. */
  private void store(@Nullable UnappliedRange unapplied) {
    try {
      UnappliedRange.store(unapplied, log.folder());
    } catch (IOException failure) {
      LOG.warn("Could not record the damage in {}: {}", log.folder().path(), failure.toString());
    }
  }
}
