package dev.millrace.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the fields of coordinators' entries. Numbers are big-endian. Text is UTF-8.
 * Text, bytes and lists follow a 4-byte count, and optional text follows a byte that says whether
 * it is there.
 */
public final class FieldCodec {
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

  public static void writeOptionalText(ByteBuf out, @Nullable String text) {
    out.writeBoolean(text != null);
    if (text != null) {
      writeText(out, text);
    }
  }

  public static @Nullable String readOptionalText(ByteBuf in) {
    return in.readBoolean() ? readText(in) : null;
  }

  public static void writePartition(ByteBuf out, PartitionId partition) {
    out.writeLong(partition.topicId().getMostSignificantBits())
        .writeLong(partition.topicId().getLeastSignificantBits())
        .writeInt(partition.index());
  }

  public static PartitionId readPartition(ByteBuf in) {
    return new PartitionId(new UUID(in.readLong(), in.readLong()), in.readInt());
  }

  public static <T> void writeList(ByteBuf out, Collection<T> items, Consumer<T> writeItem) {
    out.writeInt(items.size());
    items.forEach(writeItem);
  }

  public static <T> List<T> readList(ByteBuf in, Supplier<T> readItem) {
    List<T> items = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      items.add(readItem.get());
    }
    return items;
  }

  public static int readCount(ByteBuf in) {
    int count = in.readInt();
    if (count < 0 || count > in.readableBytes()) {
      throw new IllegalArgumentException("a length of " + count + " does not fit in the record");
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
}
