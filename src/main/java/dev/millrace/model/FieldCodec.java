package dev.millrace.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the fields of stored entries: the metadata's and the coordinators'. These forms
 * are on users' disks, and never change.
 *
 * <pre>
 * number               big-endian
 * UUID                 two longs, the most significant first
 * text                 4-byte length, UTF-8
 * short text           2-byte length, modified UTF-8, as in {@link java.io.DataOutput#writeUTF}
 * bytes, list, map     4-byte count, the items
 * short list or map    2-byte count, the items
 * optional             one byte that says whether the value follows
 * </pre>
 */
public final class FieldCodec {
  /** A stored length that is negative, or larger than the rest of the entry. */
  public static final class BadLengthException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private BadLengthException(int length) {
      super("a length of " + length + " does not fit in the record");
    }
  }

  private FieldCodec() {}

  public static void writeBytes(ByteBuf out, byte[] bytes) {
    out.writeInt(bytes.length).writeBytes(bytes);
  }

  public static byte[] readBytes(ByteBuf in) {
    byte[] bytes = new byte[readCount(in)];
    in.readBytes(bytes);
    return bytes;
  }

  public static void writeText(ByteBuf out, String text) {
    writeBytes(out, text.getBytes(UTF_8));
  }

  public static String readText(ByteBuf in) {
    return new String(readBytes(in), UTF_8);
  }

  /** Throws an {@link UncheckedIOException} if the text takes more than 65,535 bytes. */
  public static void writeShortText(ByteBuf out, String text) {
    try (var stream = new ByteBufOutputStream(out)) {
      stream.writeUTF(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Throws an {@link UncheckedIOException} if the text is cut short or malformed. */
  public static String readShortText(ByteBuf in) {
    try (var stream = new ByteBufInputStream(in)) {
      return stream.readUTF();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <T> void writeOptional(ByteBuf out, @Nullable T value, Consumer<T> writeValue) {
    out.writeBoolean(value != null);
    if (value != null) {
      writeValue.accept(value);
    }
  }

  public static <T> @Nullable T readOptional(ByteBuf in, Supplier<T> readValue) {
    return in.readBoolean() ? readValue.get() : null;
  }

  public static void writeOptionalText(ByteBuf out, @Nullable String text) {
    out.writeBoolean(text != null);
    if (text != null) {
      writeText(out, text);
    }
  }

  public static @Nullable String readOptionalText(ByteBuf in) {
    return in.readBoolean() ? readText(in) : null;
  }

  public static void writeUuid(ByteBuf out, UUID id) {
    out.writeLong(id.getMostSignificantBits()).writeLong(id.getLeastSignificantBits());
  }

  public static UUID readUuid(ByteBuf in) {
    return new UUID(in.readLong(), in.readLong());
  }

  public static void writePartition(ByteBuf out, PartitionId partition) {
    writeUuid(out, partition.topicId());
    out.writeInt(partition.index());
  }

  public static PartitionId readPartition(ByteBuf in) {
    return new PartitionId(readUuid(in), in.readInt());
  }

  public static <T> void writeList(ByteBuf out, Collection<T> items, Consumer<T> writeItem) {
    out.writeInt(items.size());
    items.forEach(writeItem);
  }

  public static <T> List<T> readList(ByteBuf in, Supplier<T> readItem) {
    return readItems(readCount(in), readItem);
  }

  public static <T> void writeShortList(ByteBuf out, Collection<T> items, Consumer<T> writeItem) {
    out.writeShort(items.size());
    items.forEach(writeItem);
  }

  public static <T> List<T> readShortList(ByteBuf in, Supplier<T> readItem) {
    return readItems(in.readUnsignedShort(), readItem);
  }

  public static <K, V> void writeMap(
      ByteBuf out, Map<K, V> map, Consumer<K> writeKey, Consumer<V> writeValue) {
    out.writeInt(map.size());
    writeEntries(map, writeKey, writeValue);
  }

  /** The map keeps the stored order. */
  public static <K, V> Map<K, V> readMap(ByteBuf in, Supplier<K> readKey, Supplier<V> readValue) {
    return readEntries(readCount(in), readKey, readValue);
  }

  public static <K, V> void writeShortMap(
      ByteBuf out, Map<K, V> map, Consumer<K> writeKey, Consumer<V> writeValue) {
    out.writeShort(map.size());
    writeEntries(map, writeKey, writeValue);
  }

  /** The map keeps the stored order. */
  public static <K, V> Map<K, V> readShortMap(
      ByteBuf in, Supplier<K> readKey, Supplier<V> readValue) {
    return readEntries(in.readUnsignedShort(), readKey, readValue);
  }

  public static int readCount(ByteBuf in) {
    int count = in.readInt();
    if (count < 0 || count > in.readableBytes()) {
      throw new BadLengthException(count);
    }
    return count;
  }

  public static byte[] toBytes(Consumer<ByteBuf> writer) {
    ByteBuf out = Unpooled.buffer(64);
    writer.accept(out);
    byte[] bytes = ByteBufUtil.getBytes(out);
    out.release();
    return bytes;
  }

  public static <T> T fromBytes(byte[] bytes, Function<ByteBuf, T> reader) {
    ByteBuf in = Unpooled.wrappedBuffer(bytes);
    T result = reader.apply(in);
    if (in.isReadable()) {
      throw new IllegalArgumentException(in.readableBytes() + " bytes are left over");
    }
    return result;
  }

  public static IllegalArgumentException fromLaterRelease(String what) {
    return new IllegalArgumentException(what + " is unknown; a later release may have written it");
  }

  private static <T> List<T> readItems(int count, Supplier<T> readItem) {
    List<T> items = new ArrayList<>();
    for (int left = count; left > 0; left--) {
      items.add(readItem.get());
    }
    return items;
  }

  private static <K, V> void writeEntries(
      Map<K, V> map, Consumer<K> writeKey, Consumer<V> writeValue) {
    map.forEach(
        (key, value) -> {
          writeKey.accept(key);
          writeValue.accept(value);
        });
  }

  private static <K, V> Map<K, V> readEntries(
      int count, Supplier<K> readKey, Supplier<V> readValue) {
    Map<K, V> map = new LinkedHashMap<>();
    for (int left = count; left > 0; left--) {
      map.put(readKey.get(), readValue.get());
    }
    return map;
  }
}
