package dev.millrace.log.format;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.LENGTH;
import static dev.millrace.disk.ChecksummedFrame.Field.VERSION;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.model.StartupException;
import java.nio.file.Path;
import java.util.Locale;

/** The frame that a log's checkpoint, snapshot and compaction checkpoint share. */
public final class StateFiles {
  public static final ChecksummedFrame FRAME =
      ChecksummedFrame.of(CHECKSUM, LENGTH, VERSION, BODY).withVersion(1, StateFiles::laterFormat);

  private StateFiles() {}

  private static StartupException laterFormat(Path file, int found, int readable) {
    return new StartupException(
        String.format(
            Locale.ROOT,
            "%s has format version %d, and this release reads version %d:"
                + " run the later release of Millrace that wrote it",
            file,
            found,
            readable));
  }
}
