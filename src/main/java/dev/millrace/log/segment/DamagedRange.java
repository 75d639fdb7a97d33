package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.nio.file.Path;
import java.util.Locale;

/** A byte range of a segment that cannot be read, and the offsets that it should hold. */
public record DamagedRange(Path file, BatchBoundary from, BatchBoundary to) {
  public boolean losesOffsetsFrom(long offset) {
    return to.offset() > Math.max(offset, from.offset());
  }

  public boolean contains(long offset) {
    return offset >= from.offset() && offset < to.offset();
  }

  public BrokerException toError() {
    return new BrokerException(ErrorCode.CORRUPT_MESSAGE, describe());
  }

  public String describe() {
    return String.format(
        Locale.ROOT,
        "%s is damaged or missing at byte %d: the records from offset %d cannot be read."
            + " Reading can go on at offset %d",
        file,
        from.position(),
        from.offset(),
        to.offset());
  }
}
