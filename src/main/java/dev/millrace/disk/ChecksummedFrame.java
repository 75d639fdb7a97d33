package dev.millrace.disk;

import dev.millrace.model.StartupException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The wrapping of a checkpoint or a snapshot. It stays the same in every release, so that a later
 * format can be told from damage.
 *
 * <pre>
 * 0 CRC-32C of all that follows   4 length of the body   8 version   12 body
 * </pre>
 */
public final class ChecksummedFrame {
  public static final int HEADER_BYTES = 12;

  private static final int VERSION = 1;

  private ChecksummedFrame() {}

  /** A buffer to put exactly this many bytes in, and then to {@link #seal}. */
  public static ByteBuffer begin(int bodyBytes) {
    return ByteBuffer.allocate(HEADER_BYTES + bodyBytes)
        .putInt(0)
        .putInt(bodyBytes)
        .putInt(VERSION);
  }

  public static byte[] seal(ByteBuffer frame) {
    byte[] bytes = new byte[frame.position()];
    frame.putInt(0, checksum(frame.slice(4, bytes.length - 4))).get(0, bytes);
    return bytes;
  }

  /** What the frame at {@code at} holds, unless it is torn, damaged or too short for its reader. */
  public static <T> @Nullable T read(
      byte[] bytes, int at, Path file, Function<ByteBuffer, T> reader) {
    ByteBuffer body = open(bytes, at, file);
    try {
      return body == null ? null : reader.apply(body);
    } catch (BufferUnderflowException tooShort) {
      return null;
    }
  }

  private static @Nullable ByteBuffer open(byte[] bytes, int at, Path file) {
    if (bytes.length - at < HEADER_BYTES) {
      return null;
    }
    ByteBuffer frame = ByteBuffer.wrap(bytes, at, bytes.length - at).slice();
    int length = frame.getInt(4);
    if (length < 0
        || length > frame.limit() - HEADER_BYTES
        || frame.getInt(0) != checksum(frame.slice(4, HEADER_BYTES - 4 + length))) {
      return null;
    }
    int version = frame.getInt(8);
    if (version != VERSION) {
      throw new StartupException(
          String.format(
              Locale.ROOT,
              "%s has format version %d, and this release reads version %d:"
                  + " run the later release of Millrace that wrote it",
              file,
              version,
              VERSION));
    }
    return frame.slice(HEADER_BYTES, length);
  }

  public static int checksum(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    return (int) checksum.getValue();
  }
}
