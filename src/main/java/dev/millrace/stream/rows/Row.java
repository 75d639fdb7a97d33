package dev.millrace.stream.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.render.DecodedRecord;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A table's copy of a record, which is decoded on first use.
 *
 * <pre>
 * previous offset (8), history bytes (4), timestamp (8), key, value, then each header's name and value
 * </pre>
 */
public final class Row {
  /** The {@link #previous} of a key's first row. */
  public static final long NO_PREVIOUS = -1;

  /** The {@link #successor} of a key's newest row in its partition. */
  public static final long NO_SUCCESSOR = Long.MAX_VALUE;

  private static final int HISTORY_BYTES_AT = Long.BYTES;
  private static final int TIMESTAMP_AT = HISTORY_BYTES_AT + Integer.BYTES;

  private final int partition;
  private final long offset;
  private final ByteBuffer stored;
  private final LongSupplier successor;
  private final SchemaSet schemas;
  private @Nullable DecodedRecord record;

  Row(int partition, long offset, byte[] stored, LongSupplier successor, SchemaSet schemas) {
    this.schemas = schemas;
    this.partition = partition;
    this.offset = offset;
    this.stored = ByteBuffer.wrap(stored);
    this.successor = successor;
  }

  /**
   * @param replacedBytes the size of the row that this one turns into history
   */
  static byte[] encode(RecordContents message, long previous, int replacedBytes) {
    int size = TIMESTAMP_AT + Long.BYTES;
    size += LengthPrefixed.sizeOf(message.key()) + LengthPrefixed.sizeOf(message.value());
    for (Header header : message.headers()) {
      size += LengthPrefixed.sizeOf(header.name().getBytes(UTF_8));
      size += LengthPrefixed.sizeOf(header.value());
    }
    boolean isState = message.key() != null && message.value() != null;
    ByteBuffer out = ByteBuffer.allocate(size).putLong(previous);
    out.putInt(replacedBytes + (isState ? 0 : size)).putLong(message.timestamp());
    LengthPrefixed.put(out, message.key());
    LengthPrefixed.put(out, message.value());
    for (Header header : message.headers()) {
      LengthPrefixed.put(out, header.name().getBytes(UTF_8));
      LengthPrefixed.put(out, header.value());
    }
    return out.array();
  }

  /** The bytes that trimming the history past this row frees. */
  static int historyBytesOf(byte[] stored) {
    return ByteBuffer.wrap(stored).getInt(HISTORY_BYTES_AT);
  }

  public int partition() {
    return partition;
  }

  public long offset() {
    return offset;
  }

  /** The offset of the key's previous row in this partition, which may be gone. */
  public long previous() {
    return stored.getLong(0);
  }

  /** The offset of the key's next row in this partition. Ask while the session is open. */
  public long successor() {
    return successor.getAsLong();
  }

  public int size() {
    return stored.capacity();
  }

  int historyBytes() {
    return historyBytesOf(stored.array());
  }

  public Head asHead() {
    return new Head(partition, offset, stored.getLong(TIMESTAMP_AT), size());
  }

  public byte @Nullable [] key() {
    return record().message().key();
  }

  public DecodedRecord record() {
    if (record == null) {
      long timestamp = stored.position(TIMESTAMP_AT).getLong();
      byte[] key = LengthPrefixed.get(stored);
      byte[] value = LengthPrefixed.get(stored);
      List<Header> headers = new ArrayList<>();
      while (stored.hasRemaining()) {
        headers.add(new Header(LengthPrefixed.getText(stored), LengthPrefixed.get(stored)));
      }
      record =
          new DecodedRecord(
              partition, offset, new RecordContents(timestamp, key, value, headers), schemas);
    }
    return record;
  }
}
