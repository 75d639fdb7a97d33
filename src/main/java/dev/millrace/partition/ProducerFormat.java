package dev.millrace.partition;

import dev.millrace.model.StartupException;
import dev.millrace.partition.Producer.Stored;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * The producers' part of a log's snapshot. Version 1 has nothing of transactions, and is still
 * written for a partition that has had none.
 *
 * <pre>
 * version (1), in version 2 the {@link Endings}, then for each producer
 *   id (8), epoch (2), next sequence (4), last write (8), batch count (1), then for each batch
 *     base sequence (4), last offset delta (4), base offset (8), max timestamp (8)
 *   in version 2: opened at (8), decided (8), last marker's offset (8) and time (8), coordinator epoch (4)
 * </pre>
 */
final class ProducerFormat {
  private static final byte PLAIN = 1;
  private static final byte WITH_TRANSACTIONS = 2;

  private ProducerFormat() {}

  static byte[] write(boolean hasTransactions, Endings endings, List<Map<Long, Producer>> tables) {
    ByteBuf out = Unpooled.buffer().writeByte(hasTransactions ? WITH_TRANSACTIONS : PLAIN);
    if (hasTransactions) {
      endings.write(out);
    }
    for (Map<Long, Producer> table : tables) {
      table.forEach(
          (id, producer) -> {
            write(id, producer, out);
            if (hasTransactions) {
              write(producer.transacting(), out);
            }
          });
    }
    return ByteBufUtil.getBytes(out);
  }

  static Endings read(byte[] snapshot, BiConsumer<Long, Producer> producers) {
    try {
      return read(ByteBuffer.wrap(snapshot), producers);
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("the producer state is cut short", e);
    }
  }

  private static Endings read(ByteBuffer in, BiConsumer<Long, Producer> producers) {
    byte version = in.get();
    if (version != PLAIN && version != WITH_TRANSACTIONS) {
      throw new StartupException(
          "A partition's producer state has format %d, from a later release; this one reads up to format %d"
              .formatted(version, WITH_TRANSACTIONS));
    }
    Endings endings = version == PLAIN ? new Endings() : Endings.read(in);
    while (in.hasRemaining()) {
      producers.accept(
          in.getLong(),
          new Producer(
              in.getShort(),
              in.getInt(),
              in.getLong(),
              readRecent(in),
              version == PLAIN ? Transacting.NEVER : readTransacting(in)));
    }
    return endings;
  }

  private static void write(long id, Producer producer, ByteBuf out) {
    out.writeLong(id).writeShort(producer.epoch()).writeInt(producer.nextSequence());
    out.writeLong(producer.lastWriteMs()).writeByte(producer.recent().size());
    for (Stored stored : producer.recent()) {
      out.writeInt(stored.baseSequence()).writeInt(stored.lastOffsetDelta());
      out.writeLong(stored.baseOffset()).writeLong(stored.maxTimestamp());
    }
  }

  private static void write(Transacting state, ByteBuf out) {
    out.writeLong(state.openedAt()).writeLong(state.decided()).writeLong(state.markerOffset());
    out.writeLong(state.markerTimestamp()).writeInt(state.coordinatorEpoch());
  }

  private static List<Stored> readRecent(ByteBuffer in) {
    int count = Byte.toUnsignedInt(in.get());
    List<Stored> recent = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      recent.add(new Stored(in.getInt(), in.getInt(), in.getLong(), in.getLong()));
    }
    return recent;
  }

  private static Transacting readTransacting(ByteBuffer in) {
    return new Transacting(in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getInt());
  }
}
