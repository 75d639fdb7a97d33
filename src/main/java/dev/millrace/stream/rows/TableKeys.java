package dev.millrace.stream.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/**
 * The store's keys, which begin with a table's number. Numbers are big-endian, so they sort.
 *
 * <pre>
 * 0 'v'                                     the format's version
 * 0 't' topic id                            a {@link TableHeader}
 * table 'p' partition                       its {@link PartitionProgress}
 * table 'r' partition offset                a {@link Row}
 * table 'r' partition offset 1              the offset of the row that replaced it
 * table 'k' key                             the key's {@link Head}s
 * table 's' spelling key                    a key that a schema decodes, by how lookups spell it
 * table 'i' index hash partition offset     nothing: this row, or the one it replaced, has the value
 * </pre>
 */
public record TableKeys(int table) {
  /**
   * A store of another version is discarded. Raise it too if an index's canonical values change.
   */
  public static final byte FORMAT_VERSION = 3;

  private static final TableKeys CATALOG = new TableKeys(0);
  private static final int PREFIX_BYTES = Integer.BYTES + 1;
  private static final int PLACE_BYTES = Integer.BYTES + Long.BYTES;

  public static byte[] version() {
    return CATALOG.begin('v', 0).array();
  }

  public static byte[] header(UUID topicId) {
    return CATALOG
        .begin('t', 2 * Long.BYTES)
        .putLong(topicId.getMostSignificantBits())
        .putLong(topicId.getLeastSignificantBits())
        .array();
  }

  static byte[] firstHeader() {
    return CATALOG.begin('t', 0).array();
  }

  static UUID topicIdOf(byte[] header) {
    ByteBuffer id = ByteBuffer.wrap(header).position(PREFIX_BYTES);
    return new UUID(id.getLong(), id.getLong());
  }

  /** Below all the table's keys. */
  public byte[] first() {
    return Ints.toByteArray(table);
  }

  /** Above all the table's keys. */
  public byte[] last() {
    return Ints.toByteArray(table + 1);
  }

  byte[] progress(int partition) {
    return begin('p', Integer.BYTES).putInt(partition).array();
  }

  byte[] row(int partition, long offset) {
    return begin('r', PLACE_BYTES).putInt(partition).putLong(offset).array();
  }

  byte[] successor(int partition, long offset) {
    return begin('r', PLACE_BYTES + 1).putInt(partition).putLong(offset).put((byte) 1).array();
  }

  static boolean isRow(byte[] rowOrSuccessor) {
    return rowOrSuccessor.length == PREFIX_BYTES + PLACE_BYTES;
  }

  byte[] heads(byte[] key) {
    return begin('k', key.length).put(key).array();
  }

  byte[] spelling(byte[] spelled, byte[] key) {
    return begin('s', spelled.length + key.length).put(spelled).put(key).array();
  }

  /** Of the spelling in an entry that {@link #spelling} made. */
  static int spelledLength(byte[] entry, byte[] key) {
    return entry.length - PREFIX_BYTES - key.length;
  }

  byte[] index(int id) {
    return begin('i', Integer.BYTES).putInt(id).array();
  }

  /** Values are hashed: rows that an index finds are tested anyway. */
  byte[] posting(int index, String value, int partition, long offset) {
    return begin('i', Integer.BYTES + Long.BYTES + PLACE_BYTES)
        .putInt(index)
        .putLong(Hashing.farmHashFingerprint64().hashString(value, UTF_8).asLong())
        .putInt(partition)
        .putLong(offset)
        .array();
  }

  static long offsetOf(byte[] rowOrPosting) {
    return ByteBuffer.wrap(rowOrPosting).getLong(rowOrPosting.length - Long.BYTES);
  }

  /** The first key above all that begin with the prefix, which must have a byte below 0xff. */
  static byte[] after(byte[] prefix) {
    int length = prefix.length;
    while (prefix[length - 1] == -1) {
      length--;
    }
    byte[] after = Arrays.copyOf(prefix, length);
    after[length - 1]++;
    return after;
  }

  private ByteBuffer begin(char kind, int moreBytes) {
    return ByteBuffer.allocate(PREFIX_BYTES + moreBytes).putInt(table).put((byte) kind);
  }
}
