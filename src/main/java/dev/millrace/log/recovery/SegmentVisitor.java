package dev.millrace.log.recovery;

import dev.millrace.record.Batch;
import java.nio.file.Path;

/** Receives what an inspection finds in a segment file, in file order. */
public interface SegmentVisitor {
  /** A batch that matches its checksum. */
  void batch(Path file, long position, Batch batch);

  void unreadable(UnreadableRange range);
}
