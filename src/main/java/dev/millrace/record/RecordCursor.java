package dev.millrace.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.AbstractIterator;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps through a batch's records, checking each one's framing and copying only what is asked for.
 *
 * <pre>
 * record: length, attributes (one byte), timestamp delta, offset delta, key, value, header count, headers
 * header: name, value
 * </pre>
 *
 * Numbers are zigzag varints. Keys, values and names are a length, -1 for null, and the bytes.
 */
public final class RecordCursor {
  private final Batch batch;
  private final ByteBuf bytes;

  /**
   * The same bytes, at the same indexes. Reading one from a {@code ByteBuf} takes several checks.
   */
  private final ByteBuffer view;

  private final long baseTimestamp;
  private final int end;
  private int position;
  private int lengthAt;
  private int recordStart;
  private int recordEnd;

  private long timestampDelta;
  private int offsetDelta;
  private int keyAt;
  private int keyLength;
  private int valueAt;
  private int valueLength;
  private int headersAt;

  /** Decompresses the batch if need be, which is work for a worker when it is large. */
  public RecordCursor(Batch batch) {
    this(batch, CompressionCodec.MAX_DECOMPRESSED_BYTES);
  }

  /** Refuses with {@code MESSAGE_TOO_LARGE} rather than decompress more than {@code maxBytes}. */
  public RecordCursor(Batch batch, int maxBytes) {
    this.batch = batch;
    baseTimestamp = batch.baseTimestamp();
    if (batch.isCompressed()) {
      bytes = batch.codec().decompress(batch.body(), Batch.MAGIC, maxBytes);
      position = bytes.readerIndex();
      end = bytes.writerIndex();
    } else {
      bytes = batch.buffer();
      position = batch.at() + Batch.HEADER_BYTES;
      end = batch.at() + batch.size();
    }
    view = bytes.nioBuffer(0, end);
    recordEnd = position;
  }

  private RecordCursor(RecordCursor other) {
    batch = other.batch;
    bytes = other.bytes;
    view = other.view;
    baseTimestamp = other.baseTimestamp;
    end = other.end;
    recordEnd = other.recordEnd;
  }

  /** Each iteration decompresses the batch anew. */
  public static Iterable<RecordContents> messagesOf(Batch batch) {
    return () ->
        new AbstractIterator<>() {
          private final RecordCursor cursor = new RecordCursor(batch);

          @Override
          protected @Nullable RecordContents computeNext() {
            return cursor.next() ? cursor.message() : endOfData();
          }
        };
  }

  /** An independent cursor over the remaining records. It shares the decompressed bytes. */
  public RecordCursor fork() {
    return new RecordCursor(this);
  }

  /** Moves to the next record, if there is one. */
  public boolean next() {
    position = recordEnd;
    if (position == end) {
      return false;
    }
    lengthAt = position;
    recordEnd = end;
    int length = readInt();
    if (length < 1 || length > end - position) {
      throw malformed();
    }
    recordStart = position;
    recordEnd = position + length;
    position++;
    timestampDelta = readLong();
    offsetDelta = readInt();
    keyLength = skipField();
    keyAt = position - keyLength;
    valueLength = skipField();
    valueAt = position - valueLength;
    headersAt = position;
    int headers = readInt();
    for (int i = 0; i < headers; i++) {
      if (skipField() < 0) {
        throw malformed();
      }
      skipField();
    }
    if (headers < 0 || position != recordEnd) {
      throw malformed();
    }
    return true;
  }

  public long offset() {
    return batch.baseOffset() + offsetDelta;
  }

  public long timestamp() {
    return batch.hasLogAppendTime() ? batch.maxTimestamp() : createTime();
  }

  public byte @Nullable [] key() {
    return copy(keyAt, keyLength);
  }

  public byte @Nullable [] value() {
    return copy(valueAt, valueLength);
  }

  public boolean isTombstone() {
    return valueLength < 0;
  }

  public List<Header> headers() {
    position = headersAt;
    int count = readInt();
    if (count == 0) {
      return List.of();
    }
    List<Header> headers = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      int nameLength = skipField();
      String name = new String(copyOf(position - nameLength, nameLength), UTF_8);
      int length = skipField();
      headers.add(new Header(name, copy(position - length, length)));
    }
    return headers;
  }

  public RecordContents message() {
    return new RecordContents(timestamp(), key(), value(), headers());
  }

  public int size() {
    return recordEnd - recordStart;
  }

  /** The bytes of all the batch's records, uncompressed. */
  public int bodySize() {
    return batch.isCompressed() ? end : batch.size() - Batch.HEADER_BYTES;
  }

  int keySchemaId() {
    return SchemaFraming.idOf(view, keyAt, keyLength);
  }

  int valueSchemaId() {
    return SchemaFraming.idOf(view, valueAt, valueLength);
  }

  boolean hasKey() {
    return keyLength >= 0;
  }

  /** Appends the record as it is stored. */
  void copyTo(ByteBuf target) {
    target.writeBytes(bytes, lengthAt, recordEnd - lengthAt);
  }

  int offsetDelta() {
    return offsetDelta;
  }

  long createTime() {
    return baseTimestamp + timestampDelta;
  }

  /** All the records, uncompressed. */
  ByteBuf plainBody() {
    return batch.isCompressed() ? bytes : batch.body();
  }

  private byte @Nullable [] copy(int at, int length) {
    return length < 0 ? null : copyOf(at, length);
  }

  private byte[] copyOf(int at, int length) {
    byte[] copy = new byte[length];
    view.get(at, copy);
    return copy;
  }

  private int skipField() {
    int length = readInt();
    if (length > recordEnd - position) {
      throw malformed();
    }
    position += Math.max(length, 0);
    return length;
  }

  private int readInt() {
    int from = position;
    int first = from < recordEnd ? view.get(from) : -1;
    if (first >= 0) {
      position = from + 1;
      return (first >>> 1) ^ -(first & 1);
    }
    long value = readLong();
    // Clients stop reading an int at its fifth byte, so a longer one would stall them for good.
    if (value != (int) value || position - from > 5) {
      throw malformed();
    }
    return (int) value;
  }

  private long readLong() {
    long zigzag = 0;
    for (int shift = 0; shift < Long.SIZE && position < recordEnd; shift += 7) {
      byte next = view.get(position++);
      zigzag |= (long) (next & 0x7f) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
    throw malformed();
  }

  private static BrokerException malformed() {
    return new BrokerException(
        ErrorCode.INVALID_RECORD, "A record's fields do not add up to its length");
  }
}
