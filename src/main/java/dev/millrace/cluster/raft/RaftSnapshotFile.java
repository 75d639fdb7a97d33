package dev.millrace.cluster.raft;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.MAGIC;
import static dev.millrace.disk.ChecksummedFrame.Field.VERSION;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The metadata as of one index of Raft's log.
 *
 * <pre>
 * "MRMS", version (4), the metadata, CRC-32C of all that (4)
 * </pre>
 */
final class RaftSnapshotFile {
  private static final ChecksummedFrame FRAME =
      ChecksummedFrame.of(MAGIC, VERSION, BODY, CHECKSUM)
          .withMagic(0x4d524d53)
          .withVersion(1, StartupException::laterFormat);

  private RaftSnapshotFile() {}

  static byte[] encode(byte[] metadata) {
    return FRAME.wrap(metadata);
  }

  static byte[] decode(byte[] bytes, Path path) throws IOException {
    byte[] metadata = FRAME.read(bytes, 0, path, ChecksummedFrame::toArray);
    if (metadata == null) {
      throw new IOException(path.getFileName() + " fails its checksum");
    }
    return metadata;
  }
}
