package dev.millrace.group.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.group.api.Caller;
import dev.millrace.model.PartitionId;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Writes and reads the field types of {@link EntryCodec}. */
final class Fields {
  private Fields() {}

  static void writeBytes(ByteBuf out, byte[] bytes) {
    out.writeInt(bytes.length).writeBytes(bytes);
  }

  static byte[] readBytes(ByteBuf in) {
    byte[] bytes = new byte[readCount(in)];
    in.readBytes(bytes);
    return bytes;
  }

  static void writeText(ByteBuf out, String text) {
    writeBytes(out, text.getBytes(UTF_8));
  }

  static String readText(ByteBuf in) {
    return new String(readBytes(in), UTF_8);
  }

  static void writeOptionalText(ByteBuf out, @Nullable String text) {
    out.writeBoolean(text != null);
    if (text != null) {
      writeText(out, text);
    }
  }

  static @Nullable String readOptionalText(ByteBuf in) {
    return in.readBoolean() ? readText(in) : null;
  }

  static void writePartition(ByteBuf out, PartitionId partition) {
    out.writeLong(partition.topicId().getMostSignificantBits())
        .writeLong(partition.topicId().getLeastSignificantBits())
        .writeInt(partition.index());
  }

  static PartitionId readPartition(ByteBuf in) {
    return new PartitionId(new UUID(in.readLong(), in.readLong()), in.readInt());
  }

  static void writeCaller(ByteBuf out, Caller client) {
    writeText(out, client.id());
    writeText(out, client.host());
  }

  static Caller readCaller(ByteBuf in) {
    return new Caller(readText(in), readText(in));
  }

  static <T> void writeList(ByteBuf out, Collection<T> items, Consumer<T> writeItem) {
    out.writeInt(items.size());
    items.forEach(writeItem);
  }

  static <T> List<T> readList(ByteBuf in, Supplier<T> readItem) {
    List<T> items = new ArrayList<>();
    for (int left = readCount(in); left > 0; left--) {
      items.add(readItem.get());
    }
    return items;
  }

  static int readCount(ByteBuf in) {
    int count = in.readInt();
    if (count < 0 || count > in.readableBytes()) {
      throw new IllegalArgumentException("a length of " + count + " does not fit in the record");
    }
    return count;
  }
}
