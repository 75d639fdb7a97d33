package dev.millrace.partition.producer;

import dev.millrace.model.StartupException;
import dev.millrace.partition.producer.ProducerState.BatchMetadata;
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
 * version (1), in version 2 the {@link CompletedTransactions}, then for each producer
 *   id (8), epoch (2), next sequence (4), last write (8), batch count (1), then for each batch
 *     base sequence (4), last offset delta (4), base offset (8), max timestamp (8)
 *   in version 2: open transaction's first offset (8), last decision (8),
 *     last marker's offset (8) and time (8), coordinator epoch (4)
 * </pre>
 */
final class ProducerSnapshotFormat {
  private static final byte PLAIN = 1;
  private static final byte WITH_TRANSACTIONS = 2;

  private ProducerSnapshotFormat() {}

  static byte[] write(
      boolean hasTransactions,
      CompletedTransactions completed,
      List<Map<Long, ProducerState>> tables) {
    ByteBuf out = Unpooled.buffer().writeByte(hasTransactions ? WITH_TRANSACTIONS : PLAIN);
    if (hasTransactions) {
      completed.write(out);
    }
    for (Map<Long, ProducerState> table : tables) {
      table.forEach(
          (id, producer) -> {
            write(id, producer, out);
            if (hasTransactions) {
              write(producer.transaction(), out);
            }
          });
    }
    return ByteBufUtil.getBytes(out);
  }

  static CompletedTransactions read(byte[] snapshot, BiConsumer<Long, ProducerState> producers) {
    try {
      return read(ByteBuffer.wrap(snapshot), producers);
    } catch (BufferUnderflowException e) {
      throw new IllegalArgumentException("the producer state is cut short", e);
    }
  }

  private static CompletedTransactions read(
      ByteBuffer in, BiConsumer<Long, ProducerState> producers) {
    byte version = in.get();
    if (version != PLAIN && version != WITH_TRANSACTIONS) {
      throw new StartupException(
          "A partition's producer state has format %d, from a later release; this one reads up to format %d"
              .formatted(version, WITH_TRANSACTIONS));
    }
    CompletedTransactions completed =
        version == PLAIN ? new CompletedTransactions() : CompletedTransactions.read(in);
    while (in.hasRemaining()) {
      producers.accept(
          in.getLong(),
          new ProducerState(
              in.getShort(),
              in.getInt(),
              in.getLong(),
              readRecentBatches(in),
              version == PLAIN ? ProducerTransactionState.INITIAL : readTransaction(in)));
    }
    return completed;
  }

  private static void write(long id, ProducerState producer, ByteBuf out) {
    out.writeLong(id).writeShort(producer.epoch()).writeInt(producer.nextSequence());
    out.writeLong(producer.lastWriteMs()).writeByte(producer.recentBatches().size());
    for (BatchMetadata stored : producer.recentBatches()) {
      out.writeInt(stored.baseSequence()).writeInt(stored.lastOffsetDelta());
      out.writeLong(stored.baseOffset()).writeLong(stored.maxTimestamp());
    }
  }

  private static void write(ProducerTransactionState state, ByteBuf out) {
    out.writeLong(state.firstOffset())
        .writeLong(state.lastDecisionPosition())
        .writeLong(state.markerOffset());
    out.writeLong(state.markerTimestamp()).writeInt(state.coordinatorEpoch());
  }

  private static List<BatchMetadata> readRecentBatches(ByteBuffer in) {
    int count = Byte.toUnsignedInt(in.get());
    List<BatchMetadata> recent = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      recent.add(new BatchMetadata(in.getInt(), in.getInt(), in.getLong(), in.getLong()));
    }
    return recent;
  }

  private static ProducerTransactionState readTransaction(ByteBuffer in) {
    return new ProducerTransactionState(
        in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getInt());
  }
}
