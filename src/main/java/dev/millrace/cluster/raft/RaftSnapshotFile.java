package dev.millrace.cluster.raft;

import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * The metadata as of one index of Raft's log.
 *
 * <pre>
 * "MRMS", version (4), the metadata, CRC-32C of all that (4)
 * </pre>
 */
final class RaftSnapshotFile {
  private static final int MAGIC = 0x4d524d53;
  private static final int VERSION = 1;
  private static final int HEADER_BYTES = 8;

  private RaftSnapshotFile() {}

  static byte[] encode(byte[] metadata) {
    ByteBuffer file = ByteBuffer.allocate(HEADER_BYTES + metadata.length + Integer.BYTES);
    file.putInt(MAGIC).putInt(VERSION).put(metadata);
    return file.putInt(checksum(file.array(), file.position())).array();
  }

  static byte[] decode(byte[] bytes, Path path) throws IOException {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    int end = bytes.length - Integer.BYTES;
    if (end < HEADER_BYTES || file.getInt() != MAGIC || file.getInt(end) != checksum(bytes, end)) {
      throw new IOException(path.getFileName() + " fails its checksum");
    }
    int version = file.getInt();
    if (version != VERSION) {
      throw StartupException.laterFormat(path, version, VERSION);
    }
    return Arrays.copyOfRange(bytes, HEADER_BYTES, end);
  }

  private static int checksum(byte[] bytes, int length) {
    var checksum = new CRC32C();
    checksum.update(bytes, 0, length);
    return (int) checksum.getValue();
  }
}
