package dev.millrace.log;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** A stretch of a segment that cannot be read. It stands for the offsets between its boundaries. */
record Damage(Path file, Boundary from, Boundary to) {
  boolean losesOffsetsFrom(long offset) {
    return to.offset() > Math.max(offset, from.offset());
  }

  boolean hides(long offset) {
    return offset >= from.offset() && offset < to.offset();
  }

  Refusal refusal() {
    return new Refusal(ErrorCode.CORRUPT_MESSAGE, describe());
  }

  String describe() {
    return String.format(
        Locale.ROOT,
        "%s is damaged or missing at byte %d: the records from offset %d cannot be read."
            + " Reading can go on at offset %d",
        file,
        from.position(),
        from.offset(),
        to.offset());
  }

  /** Carries damage from a worker to the loop. */
  static final class Found extends IOException {
    private static final long serialVersionUID = 1L;

    final transient Damage damage;

    Found(Damage damage) {
      super(damage.describe());
      this.damage = damage;
    }
  }
}
