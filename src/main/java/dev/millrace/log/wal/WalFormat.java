package dev.millrace.log.wal;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.LENGTH;
import static dev.millrace.disk.ChecksummedFrame.Field.VERSION;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.Disk;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.model.PartitionId;
import dev.millrace.model.StartupException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a write-ahead log file: a header, and then groups. Each is padded to whole blocks,
 * so that a torn write cannot harm what was synced before it.
 *
 * <pre>
 * header: a frame around salt (8), size of the file (4)
 * group:  checksum of the rest (4), length with these fields (4), salt (8), number (4), entries
 * entry:  topic id (16), partition (4), fencing token (8),
 *         segment base (8), position (8), offset (8), length (4), bytes
 * </pre>
 *
 * A file gets a new random salt each time that it is reused, so neither its old groups nor a
 * record's value can pass for a group.
 */
final class WalFormat {
  static final String SUFFIX = ".wal";
  static final int BLOCK_BYTES = Disk.DIRECT_ALIGNMENT;
  static final int GROUP_HEADER_BYTES = 20;
  static final int ENTRY_HEADER_BYTES = 56;

  private static final int LENGTH_AT = 4;
  private static final int SALT_AT = 8;
  private static final int NUMBER_AT = 16;
  private static final ChecksummedFrame FRAME =
      ChecksummedFrame.of(CHECKSUM, LENGTH, VERSION, BODY)
          .withVersion(1, StartupException::laterFormat);

  /** Fits in one sector, so overwriting it cannot tear it. */
  record FileHeader(long salt, int fileBytes) {
    byte[] encode() {
      return FRAME.seal(FRAME.begin(Long.BYTES + Integer.BYTES).putLong(salt).putInt(fileBytes));
    }

    static @Nullable FileHeader decode(ByteBuffer file, Path path) {
      byte[] block = ChecksummedFrame.toArray(file.slice(0, Math.min(file.limit(), BLOCK_BYTES)));
      return FRAME.read(block, 0, path, in -> new FileHeader(in.getLong(), in.getInt()));
    }
  }

  record Group(int number, int length, List<WalEntry> entries) {}

  private WalFormat() {}

  static int padded(int bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  }

  static void putEntryHeader(ByteBuffer out, FencedLog log, RecoveryPoint at, int length) {
    UUID topicId = log.partition().topicId();
    out.putLong(topicId.getMostSignificantBits()).putLong(topicId.getLeastSignificantBits());
    out.putInt(log.partition().index()).putLong(log.token());
    out.putLong(at.segmentBase()).putLong(at.position()).putLong(at.offset()).putInt(length);
  }

  /** Fills in the header of the group that ends at the buffer's position. */
  static void sealGroup(ByteBuffer group, long salt, int number) {
    int length = group.position();
    group.putInt(LENGTH_AT, length).putLong(SALT_AT, salt).putInt(NUMBER_AT, number);
    group.putInt(0, checksumOf(group, 0, length));
  }

  /** Whether a group of this use of the file was begun here, whole or not. */
  static boolean beginsGroup(ByteBuffer file, int at, long salt) {
    return file.limit() - at >= GROUP_HEADER_BYTES && file.getLong(at + SALT_AT) == salt;
  }

  /** Null unless a whole, sound group is here. */
  static @Nullable Group readGroup(ByteBuffer file, int at, long salt) {
    if (!beginsGroup(file, at, salt)) {
      return null;
    }
    int length = file.getInt(at + LENGTH_AT);
    if (length < GROUP_HEADER_BYTES
        || length > file.limit() - at
        || file.getInt(at) != checksumOf(file, at, length)) {
      return null;
    }
    List<WalEntry> entries = new ArrayList<>();
    ByteBuffer in = file.duplicate().position(at + GROUP_HEADER_BYTES).limit(at + length);
    while (in.hasRemaining()) {
      WalEntry entry = readEntry(in);
      if (entry == null) {
        return null;
      }
      entries.add(entry);
    }
    return new Group(file.getInt(at + NUMBER_AT), length, entries);
  }

  private static @Nullable WalEntry readEntry(ByteBuffer in) {
    if (in.remaining() < ENTRY_HEADER_BYTES) {
      return null;
    }
    var partition = new PartitionId(new UUID(in.getLong(), in.getLong()), in.getInt());
    var log = new FencedLog(partition, in.getLong());
    var at = new RecoveryPoint(in.getLong(), in.getLong(), in.getLong());
    int length = in.getInt();
    boolean isPossible =
        length >= 0
            && length <= in.remaining()
            && at.segmentBase() >= 0
            && at.offset() >= at.segmentBase()
            && at.position() >= 0
            && at.position() <= Integer.MAX_VALUE;
    if (!isPossible) {
      return null;
    }
    var entry = new WalEntry(log, at, in.position(), length);
    in.position(in.position() + length);
    return entry;
  }

  private static int checksumOf(ByteBuffer bytes, int groupAt, int length) {
    return ChecksummedFrame.checksum(bytes.slice(groupAt + LENGTH_AT, length - LENGTH_AT));
  }
}
